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

}  // namespace weir::planning
