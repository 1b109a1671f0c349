#pragma once

#include "parser/ast.h"

namespace weir {

/// Throws a StatementError that is Forbidden, unless the statement changes nothing beyond its
/// request.
void require_read_only(const ast::Statement& statement);

}  // namespace weir
