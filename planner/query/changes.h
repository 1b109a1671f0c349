#pragma once

#include <optional>
#include <string_view>

#include "planner/query/select.h"

namespace weir::planning {

/// CHANGES(...), given what stands between its parentheses.
Relation plan_changes(Relation table, const ast::Relation& named, const QueryContext& context);

/// Puts the step on top. The two columns that it adds have no names.
void make_stream(Relation& relation, plan::ToStream action);

/// In a query that ends, makes a table the stream of its last rows.
void stream_last_rows(Relation& relation);

/// The ROWTIME, WINDOWSTART or WINDOWEND of the relation's rows, which may gain columns for it.
/// None for the bounds of no window, and for the time of a table that no column holds.
std::optional<plan::Expr> time_column(Relation& relation, std::string_view name);

}  // namespace weir::planning
