#include "parser/grammar.h"

namespace weir::grammar {
namespace {

ast::Relation relation(TokenStream& tokens);

bool at_using(const TokenStream& tokens) {
    return tokens.at("USING") && tokens.at("(", 1);
}

/// In "FROM a cross JOIN b ON ...", CROSS is an alias.
bool at_cross_join(const TokenStream& tokens) {
    const size_t after = tokens.at("AS", 3) ? 5 : 3;
    const auto is_on = [&](size_t ahead) {
        return tokens.at("ON", ahead) || tokens.at("WITHIN", ahead);
    };
    return tokens.at("CROSS") && tokens.at("JOIN", 1) && !is_on(after) && !is_on(4);
}

std::shared_ptr<const ast::Relation> inner_relation(TokenStream& tokens) {
    const TokenStream::Nesting nesting(tokens, query_nesting);
    return std::make_shared<const ast::Relation>(relation(tokens));
}

ast::Relation process(TokenStream& tokens) {
    ast::Relation result{.name = tokens.name("a processor"), .kind = ast::Relation::Kind::Process};
    tokens.expect(",");
    result.input = inner_relation(tokens);
    result.partition_by = keys(tokens, "PARTITION");
    if (tokens.accept_all({"INITIAL", "STATE"})) {
        tokens.accept("FROM");
        result.initial_state = tokens.name("a table");
    }
    return result;
}

/// What a relation has between parentheses. Nothing, and no token taken, for a plain name.
std::optional<ast::Relation> enclosed(TokenStream& tokens) {
    using Kind = ast::Relation::Kind;
    if (tokens.accept("(")) {
        return ast::Relation{.kind = Kind::Subquery, .queries = {subquery(tokens)}};
    }
    if (tokens.accept_all({"CHANGES", "("})) {
        return ast::Relation{.kind = Kind::Changes, .input = inner_relation(tokens)};
    }
    if (tokens.accept_all({"STATE", "("})) {
        return ast::Relation{.name = tokens.name("a stream or table"), .kind = Kind::State};
    }
    if (tokens.accept_all({"PROCESS", "("})) {
        return process(tokens);
    }
    return std::nullopt;
}

ast::Relation relation(TokenStream& tokens) {
    const Span start = tokens.peek().span;
    ast::Relation result;
    if (auto found = enclosed(tokens)) {
        result = std::move(*found);
        tokens.expect(")");
    } else {
        result.name = tokens.name("a stream or table");
    }
    result.span = tokens.since(start);
    if (result.name.text.empty()) {
        result.name.span = result.span;
    }
    if (tokens.accept("AS") || (tokens.at_name() && !tokens.at("EMIT") && !at_clause(tokens) &&
                                !at_using(tokens) && !at_cross_join(tokens))) {
        result.alias = tokens.name("an alias");
        if (result.kind == ast::Relation::Kind::Subquery && tokens.accept("(")) {
            result.columns = tokens.list([&] { return tokens.name("a column's name"); });
            tokens.expect(")");
        }
    }
    return result;
}

std::optional<ast::JoinKind> join_kind(TokenStream& tokens) {
    ast::JoinKind kind = ast::JoinKind::Inner;
    if (tokens.accept("LEFT")) {
        kind = ast::JoinKind::Left;
    } else if (tokens.accept("RIGHT")) {
        kind = ast::JoinKind::Right;
    } else if (tokens.accept("FULL")) {
        kind = ast::JoinKind::Full;
    } else if (!tokens.accept("INNER") && !tokens.at("JOIN")) {
        return std::nullopt;
    }
    if (kind != ast::JoinKind::Inner) {
        tokens.accept("OUTER");
    }
    tokens.expect("JOIN");
    return kind;
}

std::optional<ast::Within> within(TokenStream& tokens) {
    const Span start = tokens.peek().span;
    if (!tokens.accept("WITHIN")) {
        return std::nullopt;
    }
    ast::Within result;
    if (tokens.accept("(")) {
        result.before = tokens.duration();
        tokens.expect(",");
        result.after = tokens.duration();
        tokens.expect(")");
    } else {
        result.before = result.after = tokens.duration();
    }
    if (tokens.accept("GRACE")) {
        tokens.expect("PERIOD");
        result.grace = tokens.duration();
    }
    result.span = tokens.since(start);
    return result;
}

std::optional<ast::Join> next_join(TokenStream& tokens) {
    if (tokens.accept(",") || (at_cross_join(tokens) && tokens.accept_all({"CROSS", "JOIN"}))) {
        return ast::Join{.right = relation(tokens), .within = within(tokens)};
    }
    const auto kind = join_kind(tokens);
    if (!kind) {
        return std::nullopt;
    }
    ast::Join join{.kind = *kind, .right = relation(tokens), .within = within(tokens)};
    if (at_using(tokens)) {
        throw SqlError(tokens.peek().span, "weir has no USING. Write ON a.column = b.column.");
    }
    tokens.expect("ON");
    join.condition = expression(tokens);
    return join;
}

}  // namespace

void from(TokenStream& tokens, ast::Query& query) {
    query.from = relation(tokens);
    Span start = tokens.peek().span;
    while (auto join = next_join(tokens)) {
        join->span = tokens.since(start);
        query.joins.push_back(std::move(*join));
        start = tokens.peek().span;
    }
}

}  // namespace weir::grammar
