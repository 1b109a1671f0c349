#pragma once

#include <vector>

#include "planner/query/select_list.h"

namespace weir::planning {

/// Plans the table functions in `columns`, if there are any, above `relation`, and binds `columns`
/// over the result.
std::vector<plan::Expr> plan_table_functions(const std::vector<SelectColumn>& columns,
                                             Relation& relation, const BindContext& context);

}  // namespace weir::planning
