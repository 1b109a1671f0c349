#pragma once

#include <vector>

#include "planner/planner.h"

namespace weir {

/// What DELETE FROM writes: a record with no value for each key.
struct Deletion {
    plan::Topic topic;
    /// Each has an expression for each key column, which reads no row and has the column's type.
    std::vector<std::vector<plan::Expr>> keys;
};

Deletion plan_deletion(const ast::DeleteRows& statement, const PlanContext& context);

}  // namespace weir
