#pragma once

#include <string>
#include <vector>

#include "planner/query/over_calls.h"
#include "planner/query/select.h"

// Chooses the steps for calls with OVER: a query that ends sorts its rows, and any other keeps
// state for each partition.
namespace weir::planning {

/// A ROW_NUMBER that QUALIFY limits.
struct Ranking {
    BoundOver call;
    int64_t count = 1;
    Span limit_span;
    /// Its spellings in the SELECT list.
    std::vector<std::string> names;
};

/// Refuses a call that a query with no end cannot evaluate.
void check_over(const BoundOver& call, const Relation& relation, const QueryContext& context);

/// Appends a column for each of the calls.
void add_over(BoundOver calls, const std::string& name, Relation& relation,
              const QueryContext& context);

/// Keeps the first rows of each partition, and gives their rank.
plan::Expr add_ranking(Ranking ranking, const ast::Query& query, Relation& relation,
                       const QueryContext& context);

/// For a query that ends: makes a table give only each key's last row, unless it does already.
void keep_last_rows(Relation& relation, const std::string& store);

/// For a query with a WINDOW and QUALIFY, but no aggregate: gives each row its windows' bounds.
void assign_windows(const ast::Query& query, Relation& relation, const QueryContext& context);

}  // namespace weir::planning
