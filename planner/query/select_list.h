#pragma once

#include <string>
#include <vector>

#include "planner/query/select.h"

namespace weir::planning {

struct SelectColumn {
    std::string name;
    ast::ExprPtr expr;
    /// It comes from a *.
    bool implicit = false;
    Span span;
};

/// The SELECT list over `from`, with each * expanded and each column named. A one-shot query with a
/// window also gets the window's bounds, after its key.
std::vector<SelectColumn> expand_select_list(const ast::Query& query, const Relation& from,
                                             const QueryContext& context);

}  // namespace weir::planning
