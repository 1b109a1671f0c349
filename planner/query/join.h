#pragma once

#include "planner/query/select.h"

namespace weir::planning {

/// Joins the next source to all that stands before it, and repartitions a side where its key or
/// its key's format is not the join's. Only the last join of a query gets a column for a key that
/// no other column stands for.
Relation plan_join(Relation left, Relation right, const ast::Join& join, bool is_last,
                   const QueryContext& context);

}  // namespace weir::planning
