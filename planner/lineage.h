#pragma once

#include <span>
#include <string>
#include <vector>

#include "planner/plan.h"

namespace weir::planning {

/// What each column of a step's row holds, as SQL over the columns of the query's sources. It does
/// not depend on aliases, nor on where a column stands.
std::vector<std::string> lineage(const plan::Step& step);

/// An expression in the same terms, given the lineage of the row that it reads.
std::string trace(plan::Expr expr, const std::vector<std::string>& row);
std::vector<std::string> trace(std::span<const plan::Expr> expressions,
                               const std::vector<std::string>& row);

/// The GroupBy that belongs to an Aggregate or a Distinct.
const plan::Step& grouping_of(const plan::Step& aggregate);

}  // namespace weir::planning
