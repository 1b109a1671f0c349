#pragma once

#include "planner/query/join_inputs.h"

namespace weir::planning {

/// Joins two tables, in the cheapest way that their keys allow.
Relation plan_table_join(JoinInputs join, const BindContext& context);

}  // namespace weir::planning
