#pragma once

#include <vector>

#include "parser/ast_query.h"

namespace weir::grammar {

/// One query of a WITH clause.
struct NamedQuery {
    ast::Name name;
    /// Empty if none are listed.
    std::vector<ast::Name> columns;
    ast::QueryPtr query;
};

/// Puts each named query in the place of its name, in `query` and in the named ones that follow it.
/// Refuses a result that is too large, so that code may walk one as a tree.
void expand_names(std::vector<NamedQuery> with, ast::Query& query);

}  // namespace weir::grammar
