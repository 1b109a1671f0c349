#include <set>

#include "core/text.h"
#include "parser/grammar.h"
#include "parser/named_queries.h"

namespace weir::grammar {
namespace {

bool at_union(const TokenStream& tokens) {
    return tokens.at("UNION") && (tokens.at("ALL", 1) || tokens.at("DISTINCT", 1) ||
                                  tokens.at("SELECT", 1) || tokens.at("(", 1));
}

bool at_emit(const TokenStream& tokens, size_t ahead) {
    return tokens.at("EMIT", ahead) &&
           (tokens.at("CHANGES", ahead + 1) || tokens.at("FINAL", ahead + 1) ||
            tokens.at("ON", ahead + 1));
}

bool at_qualify(const TokenStream& tokens) {
    const bool name_follows = tokens.at_name(1) && !at_emit(tokens, 1) && !tokens.at("BY", 2);
    return tokens.at("QUALIFY") &&
           (name_follows || tokens.at(TokenKind::Integer, 1) || tokens.at("(", 1) ||
            tokens.at("NOT", 1) || tokens.at("CASE", 1) || tokens.at("CAST", 1));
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
        } else if (tokens.accept("AS") || (tokens.at_name() && !at_clause(tokens))) {
            item.alias = tokens.name("the column's new name");
        }
    }
    item.span = tokens.since(start);
    return item;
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

std::vector<NamedQuery> named_queries(TokenStream& tokens) {
    if (!tokens.accept("WITH")) {
        return {};
    }
    if (tokens.at("RECURSIVE") && tokens.at_name(1)) {
        throw SqlError(tokens.peek().span, "a query of a WITH clause cannot read itself.");
    }
    std::set<std::string> seen;
    return tokens.list([&] {
        NamedQuery named{.name = tokens.name("a name for the query")};
        if (!seen.insert(named.name.text).second) {
            throw SqlError(named.name.span,
                           concat("WITH has two queries named ", named.name.text, "."));
        }
        if (tokens.accept("(")) {
            named.columns = tokens.list([&] { return tokens.name("a column's name"); });
            tokens.expect(")");
        }
        tokens.expect("AS");
        tokens.expect("(");
        named.query = subquery(tokens);
        tokens.expect(")");
        return named;
    });
}

ast::ExprPtr condition(TokenStream& tokens, std::string_view clause) {
    return tokens.accept(clause) ? expression(tokens) : nullptr;
}

bool may_lack_from(const TokenStream& tokens) {
    return tokens.at(";") || tokens.at(")") || tokens.at(TokenKind::End) || tokens.at("WHERE") ||
           tokens.at("LIMIT") || at_clause(tokens);
}

/// Up to its EMIT, ORDER BY or LIMIT.
ast::Query select(TokenStream& tokens) {
    ast::Query result;
    const Span start = tokens.peek().span;
    tokens.expect("SELECT");
    result.distinct = tokens.accept("DISTINCT");
    result.select = tokens.list([&] { return select_item(tokens); });
    if (tokens.accept("FROM")) {
        from(tokens, result);
    } else if (may_lack_from(tokens)) {
        result.from = {.name = {.span = start}, .kind = ast::Relation::Kind::None, .span = start};
    } else {
        tokens.fail("a comma or FROM");
    }
    window(tokens, result);
    result.where = condition(tokens, "WHERE");
    window(tokens, result);
    result.group_by = keys(tokens, "GROUP");
    window(tokens, result);
    result.partition_by = keys(tokens, "PARTITION");
    result.having = condition(tokens, "HAVING");
    result.qualify = condition(tokens, "QUALIFY");
    result.span = tokens.since(start);
    return result;
}

ast::QueryPtr branch(TokenStream& tokens) {
    if (!tokens.accept("(")) {
        return std::make_shared<const ast::Query>(select(tokens));
    }
    ast::QueryPtr result = subquery(tokens);
    tokens.expect(")");
    return result;
}

/// One SELECT, or a query over all columns of its branches.
ast::Query branches(TokenStream& tokens) {
    const Span start = tokens.peek().span;
    const bool is_enclosed = tokens.at("(");
    ast::QueryPtr first = branch(tokens);
    if (!is_enclosed && !at_union(tokens)) {
        return *first;
    }
    ast::Query result;
    result.from.kind = ast::Relation::Kind::Subquery;
    result.from.queries.push_back(std::move(first));
    while (at_union(tokens)) {
        const Span word = tokens.take().span;
        if (!tokens.accept("ALL")) {
            throw SqlError(word,
                           "write UNION ALL. To leave out repeated rows, put it in a subquery "
                           "under SELECT DISTINCT.");
        }
        result.from.queries.push_back(branch(tokens));
    }
    result.from.name.span = result.from.span = tokens.since(start);
    result.select.push_back({.kind = ast::SelectItem::Kind::AllColumns, .span = result.from.span});
    return result;
}

void emit(TokenStream& tokens, ast::Query& query) {
    const Span start = tokens.peek().span;
    if (!tokens.accept("EMIT")) {
        return;
    }
    if (tokens.accept("CHANGES")) {
        query.emit = ast::Emit::Changes;
    } else if (tokens.accept("FINAL")) {
        query.emit = ast::Emit::Final;
    } else if (tokens.accept_all({"ON", "WATERMARK"})) {
        query.emit = ast::Emit::OnWatermark;
    } else {
        tokens.fail_among({"CHANGES", "FINAL", "ON WATERMARK"});
    }
    query.emit_span = tokens.since(start);
}

void closing_clauses(TokenStream& tokens, ast::Query& query) {
    emit(tokens, query);
    query.order_by = order_by(tokens, [&] { return expression(tokens); });
    if (query.emit == ast::Emit::Unspecified) {
        emit(tokens, query);
    }
    if (const Span start = tokens.peek().span; tokens.accept("LIMIT")) {
        query.limit = tokens.count("the number of rows, 0 or more");
        query.limit_span = tokens.since(start);
        if (tokens.at("EMIT")) {
            throw SqlError(tokens.peek().span, "EMIT must come before LIMIT.");
        }
        if (tokens.at("OFFSET")) {
            throw SqlError(
                tokens.peek().span,
                "weir has no OFFSET. To page, sort by a key and ask for those after the last.");
        }
    }
    if (at_union(tokens)) {
        throw SqlError(tokens.peek().span,
                       "EMIT, ORDER BY and LIMIT come after the last query of a UNION ALL, or "
                       "within parentheses around one.");
    }
}

}  // namespace

bool at_clause(const TokenStream& tokens) {
    return tokens.at("BY", 1) || at_emit(tokens, 0) || at_union(tokens) || at_qualify(tokens) ||
           (tokens.at("INITIAL") && tokens.at("STATE", 1));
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

bool at_query(const TokenStream& tokens) {
    size_t ahead = 0;
    while (tokens.at("(", ahead)) {
        ++ahead;
    }
    return tokens.at("SELECT", ahead) || (tokens.at("WITH", ahead) && !tokens.at("(", ahead + 1));
}

ast::QueryPtr subquery(TokenStream& tokens) {
    const TokenStream::Nesting nesting(tokens, query_nesting);
    return std::make_shared<const ast::Query>(query(tokens));
}

ast::Query query(TokenStream& tokens) {
    const Span start = tokens.peek().span;
    std::vector<NamedQuery> with = named_queries(tokens);
    ast::Query result = branches(tokens);
    expand_names(std::move(with), result);
    closing_clauses(tokens, result);
    result.span = tokens.since(start);
    return result;
}

}  // namespace weir::grammar
