#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/arena.h"
#include "core/value.h"

struct lua_State;

namespace weir::lua {

/// The name of a column or a field in Lua: in lower case, unless it was quoted to have both cases.
std::string name_in_lua(std::string_view name);

/// Takes values of one SQL type to Lua and back, within `Sandbox::run`. docs/lua.md has the rules.
/// A row converts as a STRUCT of its columns, with `Value::structure(row)`.
class Converter {
public:
    explicit Converter(const Type& type);

    void push(lua_State* lua, Value value) const;

    /// The value at that place of the stack, copied into the arena. Throws DataError if the type
    /// cannot hold it, with a message that starts with `what`, such as "the result".
    Value read(lua_State* lua, int index, Arena& arena, std::string_view what) const;

private:
    class Reader;

    Type type_;
    /// An array's element, a map's key and value, or a struct's fields.
    std::vector<Converter> parts_;
    /// Of a struct's fields.
    std::vector<std::string> names_;
};

}  // namespace weir::lua
