#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/type.h"

namespace weir {
struct Routine;
}

namespace weir::plan {

/// A bound expression: every type is resolved and every conversion is explicit.
struct Expr {
    enum class Kind : uint8_t {
        Constant,   ///< `constant`
        Column,     ///< the column at `index` of the row
        Call,       ///< the function or operator `name`, over `arguments`
        And,        ///< stops at the first argument that is not true
        Or,         ///< stops at the first argument that is true
        Case,       ///< `arguments` are condition, result, condition, result, ..., else
        Lambda,     ///< the body is the only argument; its parameters are numbered from `index`
        Parameter,  ///< the lambda parameter numbered `index`
    };

    Kind kind = Kind::Constant;
    Type type;
    size_t index = 0;
    /// A call's function, or a column's name for messages and EXPLAIN.
    std::string name;
    /// As `put_value` writes it.
    Bytes constant;
    std::vector<Expr> arguments;
    /// Of a call of a user's own function or aggregate.
    std::shared_ptr<const Routine> routine;

    bool operator==(const Expr&) const = default;
};

}  // namespace weir::plan
