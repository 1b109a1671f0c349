#pragma once

#include "planner/query/select.h"

namespace weir::planning {

/// Joins the next source to all that stands before it, and repartitions a side where its key, its
/// key's format or its number of partitions is not the join's. `join` is one of the query's. Only
/// the last gets a column for a key that no other column stands for.
Relation plan_join(Relation left, Relation right, const ast::Join& join, const ast::Query& query,
                   const QueryContext& context);

}  // namespace weir::planning
