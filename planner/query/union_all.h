#pragma once

#include <vector>

#include "planner/query/select.h"

namespace weir::planning {

/// The first branch gives the columns their names, and a stream its key.
Selection plan_union(std::vector<Selection> branches, const QueryContext& context);

}  // namespace weir::planning
