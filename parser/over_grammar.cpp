#include "parser/grammar.h"

namespace weir::grammar {
namespace {

/// How far back a frame starts. None: without a bound.
std::optional<int64_t> frame_start(TokenStream& tokens, ast::Frame::Unit unit) {
    if (tokens.accept_all({"CURRENT", "ROW"})) {
        return 0;
    }
    std::optional<int64_t> back;
    if (!tokens.accept("UNBOUNDED")) {
        if (unit == ast::Frame::Unit::Rows) {
            back = tokens.count("a number of rows, UNBOUNDED or CURRENT ROW");
        } else if (const auto millis = interval(tokens)) {
            back = millis;
        } else {
            back =
                tokens.at("PRECEDING", 1) ? tokens.count("milliseconds") : tokens.duration().millis;
        }
    }
    tokens.expect("PRECEDING");
    return back;
}

std::optional<ast::Frame> frame(TokenStream& tokens) {
    if (!tokens.at("ROWS") && !tokens.at("RANGE")) {
        return std::nullopt;
    }
    ast::Frame result{.unit = tokens.at("ROWS") ? ast::Frame::Unit::Rows : ast::Frame::Unit::Range};
    const Span start = tokens.take().span;
    const bool has_end = tokens.accept("BETWEEN");
    result.preceding = frame_start(tokens, result.unit);
    if (has_end) {
        tokens.expect("AND");
        if (!tokens.accept_all({"CURRENT", "ROW"})) {
            tokens.fail("CURRENT ROW, where every frame ends");
        }
    }
    result.span = tokens.since(start);
    if (result.preceding.value_or(0) < 0) {
        throw SqlError(result.span, "a frame cannot start after the current row.");
    }
    return result;
}

}  // namespace

std::vector<ast::OrderItem> order_by(TokenStream& tokens, const Operand& operand) {
    if (!tokens.accept_all({"ORDER", "BY"})) {
        return {};
    }
    return tokens.list([&] {
        ast::OrderItem item{.expr = operand()};
        item.descending = !tokens.accept("ASC") && tokens.accept("DESC");
        if (tokens.accept("NULLS")) {
            item.nulls_first = tokens.accept("FIRST");
            if (!*item.nulls_first && !tokens.accept("LAST")) {
                tokens.fail_among({"FIRST", "LAST"});
            }
        }
        return item;
    });
}

std::optional<ast::Over> over(TokenStream& tokens, const Operand& operand) {
    const Span start = tokens.peek().span;
    if (!tokens.accept_all({"OVER", "("})) {
        return std::nullopt;
    }
    ast::Over result;
    if (tokens.accept_all({"PARTITION", "BY"})) {
        result.partition_by = tokens.list([&] { return operand(); });
    }
    result.order_by = order_by(tokens, operand);
    result.frame = frame(tokens);
    tokens.expect(")");
    result.span = tokens.since(start);
    return result;
}

}  // namespace weir::grammar
