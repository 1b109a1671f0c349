#pragma once

#include "planner/plan.h"

namespace weir::planning {

/// Removes the columns that no step reads, so that they are neither decoded, sent through a
/// repartition nor buffered. A persistent query keeps all columns of a table, since a replacement
/// may need them in the rows that are stored.
void prune_columns(plan::Step& root);

}  // namespace weir::planning
