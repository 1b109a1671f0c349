#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "planner/query/select_list.h"

namespace weir::planning {

/// Whether the query has QUALIFY, or a call with OVER in its SELECT list.
bool has_over(const ast::Query& query);

/// Plans a query's aggregates or table functions, and binds the columns over their result.
using PlanValues = std::function<std::vector<plan::Expr>(const ast::Query& query,
                                                         const std::vector<SelectColumn>& columns)>;

/// As `plan_values`, which it calls for all that the calls with OVER read, and then plans those
/// calls and QUALIFY above `relation`.
std::vector<plan::Expr> plan_over(const ast::Query& query, const std::vector<SelectColumn>& columns,
                                  Relation& relation, const QueryContext& context,
                                  const PlanValues& plan_values);

/// The query, with each limit that its WHERE puts on a subquery's ROW_NUMBER column in that
/// subquery's QUALIFY. None if there is no such limit left to put there.
std::optional<ast::Query> with_rank_limits(const ast::Query& query);

}  // namespace weir::planning
