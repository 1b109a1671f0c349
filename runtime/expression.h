#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/arena.h"
#include "core/settings.h"
#include "core/value.h"
#include "functions/function.h"
#include "planner/expr.h"

namespace weir {

/// A bound expression, ready to run. It keeps no reference to what it was compiled from. One thread
/// at a time may use it.
class Expression {
public:
    /// A part of the tree that is neither a column nor a constant.
    class Node {
    public:
        Node() = default;
        Node(const Node&) = delete;
        Node& operator=(const Node&) = delete;
        virtual ~Node() = default;

        virtual Value evaluate(const Value* row, Arena& arena) = 0;
    };

    /// Any part of the tree. A column or a constant costs no call.
    struct Term {
        std::unique_ptr<Node> node;
        std::optional<size_t> column;
        Value constant;

        Value evaluate(const Value* row, Arena& arena) const {
            if (node) {
                return node->evaluate(row, arena);
            }
            return column ? row[*column] : constant;
        }
    };

    /// What the nodes of one tree point to.
    struct Shared {
        Arena constants;
        std::optional<std::string> absorbed_error;
    };

    /// A call of a table function gives its rows as an array, or NULL if there are none.
    Expression(const plan::Expr& expr, const Settings& settings);

    /// The result points into the row's memory, the arena or this expression. `row` may be null if
    /// no column is read. Throws DataError.
    Value evaluate(const Value* row, Arena& arena) {
        const Value result = root_.evaluate(row, arena);
        // A NULL may carry the mark of op::failure.
        return result.is_null() ? Value() : result;
    }

    /// As in ksqlDB, a failure ends as a NULL in an item of ARRAY, MAP or STRUCT, and in a function
    /// whose result goes straight to a function or a CAST. These tell of the latest such failure.
    bool has_absorbed_error() const { return shared_->absorbed_error.has_value(); }
    std::string take_absorbed_error() { return *std::exchange(shared_->absorbed_error, {}); }

private:
    std::unique_ptr<Shared> shared_;
    Term root_;
};

/// An aggregate function, with the constants that it may point to.
class Aggregator {
public:
    /// `call` is a Call of an aggregate function. Its arguments are for the caller to evaluate.
    Aggregator(const plan::Expr& call, const Settings& settings);

    AggregateFunction* operator->() const { return function_.get(); }
    AggregateFunction& operator*() const { return *function_; }

private:
    std::unique_ptr<Arena> constants_;
    std::unique_ptr<AggregateFunction> function_;
};

}  // namespace weir
