#pragma once

#include <optional>
#include <string>

#include "planner/query/select.h"

namespace weir::planning {

/// The FROM clause with its joins. A table is not yet stored, unless a join stores it.
Relation plan_from(const ast::Query& query, const QueryContext& context);

/// Every column of a source's topic. The value and header columns come last, so that stored rows
/// outlive a column that is added.
Relation read_topic(const Source& source, const std::string& alias, const Settings& settings);

/// The name of the store that keeps a source's rows.
std::string table_store(const std::string& source);

/// The milliseconds that a TIMESTAMP property's column holds.
plan::Expr event_time(plan::Expr column, const std::string& format, Span span,
                      const Settings& settings);

}  // namespace weir::planning
