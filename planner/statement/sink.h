#pragma once

#include <vector>

#include "planner/query/select.h"
#include "planner/statement/with_clause.h"

// What the statements that start a persistent query have in common.
namespace weir::planning {

/// A SELECT whose rows go to a topic.
struct SinkRows {
    Relation relation;
    /// In the order of the relation's key, whatever their order in the SELECT list.
    std::vector<ResultColumn> key;
    std::vector<ResultColumn> value;
};

/// Refuses a SELECT list that does not hold each key column once, and a value.
SinkRows plan_sink_rows(const ast::Query& query, const PlanContext& context,
                        bool wants_table = false);

/// The whole plan. The sink's columns are those of `rows`, and its TIMESTAMP column, if
/// `stamps`, sets the time of each record.
plan::Step write_rows(SinkRows rows, const Source& sink, bool stamps, const Settings& settings);

/// The same names, and those of the properties that every query takes.
std::vector<std::string> with_query_properties(std::vector<std::string> names);

/// Reads ON_ERROR and DEAD_LETTER_TOPIC into the WriteTopic at `root`.
void set_error_policy(plan::Step& root, const WithClause& with);

/// Makes the command run the query, in the place of any that has its id.
void start_query(Command& command, PersistentQuery query, plan::Step root);

}  // namespace weir::planning
