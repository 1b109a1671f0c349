#pragma once

#include <cstddef>
#include <memory>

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
    /// The part of a tree that is neither a column nor a constant.
    class Node {
    public:
        Node() = default;
        Node(const Node&) = delete;
        Node& operator=(const Node&) = delete;
        virtual ~Node() = default;

        virtual Value evaluate(const Value* row, Arena& arena) = 0;
    };

    /// A call of a table function gives its rows as an array, or NULL if there are none.
    Expression(const plan::Expr& expr, const Settings& settings);

    /// The result points into the row's memory, the arena or this expression. `row` may be null if
    /// no column is read. Throws DataError.
    Value evaluate(const Value* row, Arena& arena) {
        if (node_) {
            return node_->evaluate(row, arena);
        }
        return column_ == no_column ? constant_ : row[column_];
    }

    /// Whether a condition is true, rather than false or NULL. Throws DataError.
    bool test(const Value* row, Arena& arena) { return evaluate(row, arena).as_bool(); }

private:
    friend class ExpressionCompiler;
    static constexpr size_t no_column = ~size_t{0};

    Expression() = default;

    // Declared before the node, whose functions may point into it.
    std::unique_ptr<Arena> constants_;
    std::unique_ptr<Node> node_;
    size_t column_ = no_column;
    Value constant_;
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
