#pragma once

#include <optional>
#include <string>

#include "planner/query/select.h"

namespace weir::planning {

/// The FROM clause with its joins. A table is not yet stored, unless a join stores it.
Relation plan_from(const ast::Query& query, const QueryContext& context);

/// One item of FROM or JOIN. Its columns have `alias_of(named)` as their source.
Relation plan_relation(const ast::Relation& named, const QueryContext& context);

/// Its alias, or else the name that stands for one.
ast::Name alias_of(const ast::Relation& named);

/// Whether FROM or a JOIN has anything but the name of a stream or a table.
bool is_nested(const ast::Query& query);

/// The stream or table, if the relation only filters and projects that one. Else null.
const ast::Relation* plain_source(const ast::Relation& named, const BindContext& context);

/// Every column of a source's topic. The value and header columns come last, so that stored rows
/// outlive a column that is added.
Relation read_topic(const Source& source, const std::string& alias, const Settings& settings);

/// The name of the store that keeps a source's rows.
std::string table_store(const std::string& source);

/// The milliseconds that a TIMESTAMP property's column holds.
plan::Expr event_time(plan::Expr column, const std::string& format, Span span,
                      const Settings& settings);

}  // namespace weir::planning
