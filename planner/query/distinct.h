#pragma once

#include "planner/query/select.h"

namespace weir::planning {

/// Leaves out the repeated rows of a SELECT that is planned up to its projection.
void plan_distinct(const ast::Query& query, Selection& selection, const QueryContext& context);

}  // namespace weir::planning
