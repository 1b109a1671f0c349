#pragma once

#include <cstddef>
#include <vector>

#include "core/bytes.h"

struct lua_State;

namespace weir::lua {

/// Turns values of Lua's into bytes that are stored, and back, within `Sandbox::run`. Equal values
/// give equal bytes. A table that stands in two places comes back as two, with no metatable.
class ValueSaver {
public:
    /// Appends the value on the top of the stack. Throws DataError for one that holds a function or
    /// itself, or is too large.
    void save(lua_State* lua, Bytes& out);
    static void push(lua_State* lua, BytesView saved);

private:
    struct Entry {
        size_t offset = 0;
        size_t size = 0;
    };

    void save(lua_State* lua, int index, int depth, Bytes& out);
    void save_table(lua_State* lua, int index, int depth, Bytes& out);

    /// Of the tables that are being saved, outermost first.
    std::vector<Entry> entries_;
    Bytes unsorted_;
};

}  // namespace weir::lua
