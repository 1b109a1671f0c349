#pragma once

#include <string>

#include "planner/query/select.h"

namespace weir::planning {

/// A subquery, or the UNION ALL of several, as the query around it sees it.
Relation plan_subquery(const ast::Relation& named, const QueryContext& context);

/// Puts a scope, which is made of `word` and unique in the statement, before the names of those
/// inputs, stores and repartitions that have none. It becomes the relation's name.
void give_scope(Relation& relation, const std::string& word, const QueryContext& context);

/// Which of the columns show the key, in the key's order. Empty unless they show all of it.
std::vector<size_t> shown_key(const Selection& selection);

/// Keys a stream by some of the selected columns, or by none.
void rekey_by_columns(Selection& selection, const std::vector<size_t>& places);

}  // namespace weir::planning
