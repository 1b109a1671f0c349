#pragma once

#include <span>
#include <vector>

#include "core/error.h"
#include "runtime/expression.h"
#include "runtime/operator.h"

namespace weir {

/// NULL if the expression fails. Each failure is counted in `task`, if there is one.
inline Value evaluate_or_null(Expression& expression, const Value* row, Arena& arena,
                              TaskContext* task) {
    Value result;
    try {
        result = expression.evaluate(row, arena);
    } catch (const DataError& error) {
        if (task != nullptr) {
            task->count_bad(error.what());
        }
    }
    if (expression.has_absorbed_error()) {
        const std::string cause = expression.take_absorbed_error();
        if (task != nullptr) {
            task->count_bad(cause);
        }
    }
    return result;
}

/// Expressions that make a row. As in ksqlDB, one that fails gives NULL.
class ExpressionList {
public:
    ExpressionList(std::span<const plan::Expr> exprs, const Settings& settings) {
        expressions_.reserve(exprs.size());
        for (const plan::Expr& expr : exprs) {
            expressions_.emplace_back(expr, settings);
        }
    }

    size_t size() const { return expressions_.size(); }

    /// Failures are counted in `task`. Give none for a previous row, which was counted when new.
    Value* evaluate(const Value* row, Arena& arena, TaskContext* task) {
        auto* results = static_cast<Value*>(arena.allocate(size() * sizeof(Value)));
        Value* result = results;
        for (Expression& expression : expressions_) {
            *result++ = evaluate_or_null(expression, row, arena, task);
        }
        return results;
    }

private:
    std::vector<Expression> expressions_;
};

}  // namespace weir
