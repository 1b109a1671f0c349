#pragma once

#include "planner/query/select.h"

namespace weir::planning {

struct Rollup {
    plan::Window window;
    plan::GroupBy::Input input = plan::GroupBy::Input::FinerWindows;
    plan::GroupBy::Trust trust = plan::GroupBy::Trust::AtOnce;
};

/// For a WINDOW over a table, which must have windows that fit into the query's, or the same ones.
/// Readies the steps of `from`.
Rollup plan_rollup(const ast::Query& query, Relation& from, const QueryContext& context);

/// For a ranking within each of the windows that `from` has. Readies its steps, and gives the
/// window with its retention, but with no grace period: that has passed when the time says so.
plan::Window follow_windows(Relation& from, const QueryContext& context);

}  // namespace weir::planning
