#pragma once

#include "parser/ast.h"
#include "parser/token_stream.h"

// The productions that the parser's files share. Each takes its tokens and leaves the next one.
namespace weir::grammar {

ast::TypeName type(TokenStream& tokens);

/// Nothing, and no token taken, if no literal comes next.
std::optional<ast::Literal> literal(TokenStream& tokens);
ast::ExprPtr expression(TokenStream& tokens);
/// An expression with no comparison or logic outside parentheses.
ast::ExprPtr value_expression(TokenStream& tokens);

ast::Query query(TokenStream& tokens);

/// With its semicolon.
ast::Statement statement(TokenStream& tokens);

}  // namespace weir::grammar
