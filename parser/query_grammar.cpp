#include "parser/grammar.h"

namespace weir::grammar {
namespace {

/// These words are not reserved, but after a source they start a clause.
bool at_clause(const TokenStream& tokens) {
    return tokens.at("EMIT") || tokens.at("BY", 1);
}

ast::SelectItem select_item(TokenStream& tokens) {
    using Kind = ast::SelectItem::Kind;
    ast::SelectItem item;
    const Span start = tokens.peek().span;
    if (tokens.at(".", 1) && tokens.at("*", 2)) {
        item.source = tokens.name("a stream or table");
        tokens.take();
    }
    if (tokens.accept("*")) {
        item.kind = Kind::AllColumns;
    } else {
        item.expr = expression(tokens);
        if (tokens.accept_all({"->", "*"})) {
            item.kind = Kind::AllFields;
        } else if (tokens.accept("AS") || tokens.at_name()) {
            item.alias = tokens.name("the column's new name");
        }
    }
    item.span = tokens.since(start);
    return item;
}

ast::Relation relation(TokenStream& tokens) {
    if (tokens.at("(")) {
        throw SqlError(tokens.peek().span,
                       "FROM and JOIN take the name of a stream or table. Give "
                       "a query its own CREATE ... AS SELECT.");
    }
    ast::Relation result{.name = tokens.name("a stream or table")};
    if (tokens.accept("AS") || (tokens.at_name() && !at_clause(tokens))) {
        result.alias = tokens.name("an alias");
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

std::vector<ast::Join> joins(TokenStream& tokens) {
    std::vector<ast::Join> result;
    Span start = tokens.peek().span;
    while (const auto kind = join_kind(tokens)) {
        ast::Join join{.kind = *kind, .right = relation(tokens), .within = within(tokens)};
        tokens.expect("ON");
        join.condition = expression(tokens);
        join.span = tokens.since(start);
        result.push_back(std::move(join));
        start = tokens.peek().span;
    }
    return result;
}

void window_options(TokenStream& tokens, ast::Window& window) {
    while (tokens.accept(",")) {
        const Span start = tokens.peek().span;
        const bool is_grace = tokens.accept_all({"GRACE", "PERIOD"});
        if (!is_grace && !tokens.accept("RETENTION")) {
            tokens.fail_among({"RETENTION", "GRACE PERIOD"});
        }
        std::optional<ast::Duration>& option = is_grace ? window.grace : window.retention;
        if (option) {
            throw SqlError(tokens.since(start), "the window has this option already.");
        }
        option = tokens.duration();
    }
}

void window(TokenStream& tokens, ast::Query& query) {
    const Span start = tokens.peek().span;
    if (!tokens.accept("WINDOW")) {
        return;
    }
    if (query.window) {
        throw SqlError(start, "a query can have only one WINDOW clause.");
    }
    // A window may have a name, which nothing can refer to.
    if (tokens.at("TUMBLING", 1) || tokens.at("HOPPING", 1) || tokens.at("SESSION", 1)) {
        tokens.name("the window's name");
    }
    ast::Window result;
    if (tokens.accept("HOPPING")) {
        result.kind = ast::WindowKind::Hopping;
    } else if (tokens.accept("SESSION")) {
        result.kind = ast::WindowKind::Session;
    } else if (!tokens.accept("TUMBLING")) {
        tokens.fail_among({"TUMBLING", "HOPPING", "SESSION"});
    }
    tokens.expect("(");
    if (result.kind != ast::WindowKind::Session) {
        tokens.expect("SIZE");
    }
    result.size = tokens.duration();
    if (result.kind == ast::WindowKind::Hopping) {
        if (!tokens.accept_all({",", "ADVANCE", "BY"})) {
            tokens.fail("a comma and ADVANCE BY");
        }
        result.advance = tokens.duration();
    }
    window_options(tokens, result);
    tokens.expect(")");
    result.span = tokens.since(start);
    query.window = result;
}

/// Tells "(a, b)" from "(a + b) * 2".
bool at_parenthesized_list(const TokenStream& tokens) {
    if (!tokens.at("(")) {
        return false;
    }
    int depth = 1;
    for (size_t ahead = 1; depth > 0 && !tokens.at(TokenKind::End, ahead); ++ahead) {
        if (tokens.at("(", ahead) || tokens.at("[", ahead)) {
            ++depth;
        } else if (tokens.at(")", ahead) || tokens.at("]", ahead)) {
            --depth;
        } else if (depth == 1 && tokens.at(",", ahead)) {
            return true;
        }
    }
    return false;
}

std::vector<ast::ExprPtr> keys(TokenStream& tokens, std::string_view clause) {
    if (!tokens.accept(clause)) {
        return {};
    }
    tokens.expect("BY");
    const auto key = [&] { return value_expression(tokens); };
    if (!at_parenthesized_list(tokens)) {
        return tokens.list(key);
    }
    tokens.take();
    return tokens.list_until(")", key);
}

void emit_and_limit(TokenStream& tokens, ast::Query& query) {
    if (const Span start = tokens.peek().span; tokens.accept("EMIT")) {
        if (!tokens.at("CHANGES") && !tokens.at("FINAL")) {
            tokens.fail_among({"CHANGES", "FINAL"});
        }
        query.emit = tokens.at("FINAL") ? ast::Emit::Final : ast::Emit::Changes;
        tokens.take();
        query.emit_span = tokens.since(start);
    }
    if (tokens.at("ORDER") && tokens.at("BY", 1)) {
        throw SqlError(tokens.peek().span,
                       "ORDER BY is not supported: rows come as they are read.");
    }
    if (const Span start = tokens.peek().span; tokens.accept("LIMIT")) {
        query.limit = tokens.count("the number of rows, 0 or more");
        query.limit_span = tokens.since(start);
        if (tokens.at("EMIT")) {
            throw SqlError(tokens.peek().span, "EMIT must come before LIMIT.");
        }
    }
}

}  // namespace

ast::Query query(TokenStream& tokens) {
    ast::Query result;
    const Span start = tokens.peek().span;
    tokens.expect("SELECT");
    if (tokens.at("DISTINCT")) {
        throw SqlError(tokens.peek().span, "SELECT DISTINCT is not supported. Use GROUP BY.");
    }
    result.select = tokens.list([&] { return select_item(tokens); });
    if (!tokens.accept("FROM")) {
        tokens.fail("a comma or FROM");
    }
    result.from = relation(tokens);
    result.joins = joins(tokens);
    window(tokens, result);
    if (tokens.accept("WHERE")) {
        result.where = expression(tokens);
    }
    window(tokens, result);
    result.group_by = keys(tokens, "GROUP");
    window(tokens, result);
    result.partition_by = keys(tokens, "PARTITION");
    if (tokens.accept("HAVING")) {
        result.having = expression(tokens);
    }
    emit_and_limit(tokens, result);
    result.span = tokens.since(start);
    return result;
}

}  // namespace weir::grammar
