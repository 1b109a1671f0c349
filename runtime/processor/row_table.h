#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "functions/lua/converter.h"

namespace weir::processor {

/// Gives rows to a function of the user's. If its text only reads fields by name, only those are
/// converted, into one table that serves every row.
class RowTable {
public:
    RowTable(std::span<const Field> columns, std::string_view body, std::string_view function);

    /// Call it for each new interpreter.
    void open(lua_State* lua);
    void push(lua_State* lua, const Value* row) const;

private:
    struct Column {
        size_t index = 0;
        std::string name;
        lua::Converter converter;
    };

    std::vector<Column> columns_;
    bool is_shared_ = false;
    /// In the registry.
    int table_ = 0;
};

}  // namespace weir::processor
