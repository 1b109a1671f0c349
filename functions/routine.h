#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/type.h"

namespace weir {

/// One entry of a processor's STATE clause.
struct StateVariable {
    enum class Kind : uint8_t { Value, List, Map };

    std::string name;
    Kind kind = Kind::Value;
    /// Of a map's keys.
    Type key;
    /// Of the value, a list's elements, or a map's values.
    Type type;
    /// In milliseconds.
    std::optional<int64_t> ttl;
};

/// A user's own code, as CREATE FUNCTION, AGGREGATE or PROCESSOR gave it. The catalog and the plans
/// that use it share it.
struct Routine {
    enum class Kind : uint8_t { Function, Aggregate, Processor };

    Kind kind = Kind::Function;
    std::string name;
    /// Their names are spelt as they were written.
    std::vector<Field> parameters;
    /// For a processor, a STRUCT of its RETURNS columns.
    Type result;
    std::vector<StateVariable> state;
    /// An aggregate that defines `remove`.
    bool is_removable = false;
    /// Lua source text.
    std::string body;
    std::string statement;

    std::string_view kind_name() const {
        if (kind == Kind::Function) {
            return "function";
        }
        return kind == Kind::Aggregate ? "aggregate" : "processor";
    }
};

}  // namespace weir
