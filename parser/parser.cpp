#include "parser/parser.h"

#include "parser/grammar.h"

namespace weir {
namespace {

template <typename Production>
auto parse_whole(std::string_view sql, Production production) {
    TokenStream tokens(sql);
    auto result = production(tokens);
    if (!tokens.at(TokenKind::End)) {
        tokens.fail("nothing more");
    }
    return result;
}

}  // namespace

std::vector<ast::Statement> parse_statements(std::string_view sql) {
    std::vector<ast::Statement> statements;
    TokenStream tokens(sql);
    while (!tokens.at(TokenKind::End)) {
        if (!tokens.accept(";")) {
            statements.push_back(grammar::statement(tokens));
        }
    }
    return statements;
}

ast::Statement parse_statement(std::string_view sql) {
    return parse_whole(sql, grammar::statement);
}

ast::ExprPtr parse_expression(std::string_view sql) {
    return parse_whole(sql, grammar::expression);
}

ast::TypeName parse_type(std::string_view sql) {
    return parse_whole(sql, grammar::type);
}

int64_t parse_duration(std::string_view sql) {
    return parse_whole(sql, [](TokenStream& tokens) { return tokens.duration().millis; });
}

}  // namespace weir
