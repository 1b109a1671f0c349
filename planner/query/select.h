#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/planner.h"
#include "planner/query/relation.h"

namespace weir::planning {

/// What a SELECT is planned for.
enum class Purpose : uint8_t { Persistent, Push, OneShot, PullStream, PullTable };

struct QueryContext {
    const PlanContext& statement;
    BindContext bind;
    Purpose purpose = Purpose::Push;
};

struct ResultColumn {
    std::string name;
    /// Over the row of the result's relation.
    plan::Expr value;
    /// As `RowScope::spell` gives it.
    std::string spelling;
    /// The key column or the window bound that it shows, if any.
    std::optional<plan::Origin> origin;
    /// It comes from a *.
    bool implicit = false;
    Span span;
};

/// A SELECT, planned up to its projection, which depends on where the rows go.
struct Selection {
    Relation relation;
    /// No name stands twice.
    std::vector<ResultColumn> columns;
};

BindContext bind_context(const PlanContext& context);

Selection plan_select(const ast::Query& query, Purpose purpose, const PlanContext& context);

/// The names of the streams and tables that a query reads.
std::vector<std::string> sources_of(const ast::Query& query);

}  // namespace weir::planning
