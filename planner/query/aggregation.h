#pragma once

#include <vector>

#include "planner/query/select_list.h"

namespace weir::planning {

/// Whether the query has GROUP BY, or an aggregate function in its SELECT list or HAVING.
bool is_aggregation(const ast::Query& query, const BindContext& context);

/// Plans WINDOW, GROUP BY and HAVING above `relation`, and binds `columns` over the result.
std::vector<plan::Expr> plan_aggregation(const ast::Query& query,
                                         const std::vector<SelectColumn>& columns,
                                         Relation& relation, const QueryContext& context);

}  // namespace weir::planning
