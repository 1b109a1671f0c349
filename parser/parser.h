#pragma once

#include <string_view>
#include <vector>

#include "parser/ast.h"

// Each function throws SqlError at the first mistake. Spans count from the start of `sql`.
namespace weir {

/// Any number of statements, each ended by a semicolon.
std::vector<ast::Statement> parse_statements(std::string_view sql);

/// Exactly one statement.
ast::Statement parse_statement(std::string_view sql);

/// Exactly one expression, with no semicolon.
ast::ExprPtr parse_expression(std::string_view sql);

/// Exactly one type, such as "MAP<STRING, INT>".
ast::TypeName parse_type(std::string_view sql);

/// A length of time such as "10 SECONDS", in milliseconds. For the WINDOW_SIZE property.
int64_t parse_duration(std::string_view sql);

}  // namespace weir
