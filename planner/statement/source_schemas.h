#pragma once

#include <string>
#include <vector>

#include "planner/planner.h"
#include "planner/statement/with_clause.h"

// What statements do about formats whose schemas are in a Schema Registry. For any other format,
// these do nothing. Each throws SqlError, or Unavailable while the registry is down.
namespace weir::planning {

/// The columns that the registry has for the key or the value of a CREATE that declares none. Of
/// `format` only the name, the side and the options are read, and `unwrapped` is set.
std::vector<Field> infer_columns(FormatSpec& format, const std::string& topic,
                                 const WithClause& with, const PlanContext& context);

/// Ends a CREATE with columns. It registers a schema only for a subject that has none, or where a
/// SCHEMA_ID is given. Otherwise the source writes in the subject's latest schema if its columns
/// fit that, and else its `schema_id` stays 0.
void settle_source_schemas(plan::Topic& topic, const WithClause& with, const PlanContext& context);

/// Ends a CREATE ... AS SELECT, which registers the schema of its SCHEMA_ID or of its columns.
void settle_sink_schemas(plan::Topic& topic, const WithClause& with, const PlanContext& context);

/// Registers the schema of the columns, for each side that has no id to write with.
void register_missing_schemas(plan::Topic& topic, Span span, const PlanContext& context);

/// Makes the format write in the schema of its own columns, which is not registered yet.
void forget_schema(FormatSpec& format);

/// The subjects that go with a topic that is deleted.
std::vector<std::string> subjects_of(const plan::Topic& topic);

}  // namespace weir::planning
