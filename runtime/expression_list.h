#pragma once

#include <span>
#include <vector>

#include "core/error.h"
#include "planner/plan.h"
#include "runtime/expression.h"
#include "runtime/operator.h"

namespace weir {

/// Expressions that make a row. One that fails gives NULL, as in ksqlDB, unless the task leaves bad
/// rows out: the result is then null.
class ExpressionList {
public:
    /// `shape` is that of the changes that it gets.
    ExpressionList(std::span<const plan::Expr> exprs, const plan::Shape& shape, TaskContext& task)
        : shape_(shape), task_(task) {
        expressions_.reserve(exprs.size());
        for (const plan::Expr& expr : exprs) {
            expressions_.emplace_back(expr, task.settings());
        }
    }

    size_t size() const { return expressions_.size(); }

    /// A failure is laid to `change`. Give none for a previous row, which was reported when new.
    const Value* evaluate(const Value* row, Arena& arena, const Change* change) {
        auto* results = static_cast<Value*>(arena.allocate(size() * sizeof(Value)));
        Value* result = results;
        for (Expression& expression : expressions_) {
            if (!evaluate(expression, row, arena, change, *result++)) {
                return nullptr;
            }
        }
        return results;
    }

    /// The only expression's value. False if the row is to be left out.
    bool evaluate_one(const Value* row, Arena& arena, const Change* change, Value& result) {
        return evaluate(expressions_.front(), row, arena, change, result);
    }

private:
    bool evaluate(Expression& expression, const Value* row, Arena& arena, const Change* change,
                  Value& result) {
        bool goes_on = true;
        try {
            result = expression.evaluate(row, arena);
        } catch (const DataError& error) {
            result = Value();
            goes_on = fail(error.what(), change);
        }
        if (expression.has_absorbed_error()) [[unlikely]] {
            const std::string cause = expression.take_absorbed_error();
            goes_on = goes_on && fail(cause, change);
        }
        return goes_on;
    }

    bool fail(std::string_view cause, const Change* change) {
        if (change != nullptr) {
            task_.reject({.cause = cause, .change = *change, .shape = shape_});
        }
        return !task_.drops_bad_rows();
    }

    std::vector<Expression> expressions_;
    const plan::Shape& shape_;
    TaskContext& task_;
};

}  // namespace weir
