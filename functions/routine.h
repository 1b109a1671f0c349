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
    /// From 1. It names the variable in stored state, and no later variable gets it.
    uint32_t id = 0;
    /// What `type` was before each replacement that changed it. A stored value says how many of
    /// these there were when it was written.
    std::vector<Type> earlier_types;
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
    /// The highest id that a variable of the processor has ever had.
    uint32_t last_variable_id = 0;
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
