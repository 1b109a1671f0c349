#include "parser/grammar.h"

namespace weir::grammar {
namespace {

/// Reads "10" or "10 seconds", and takes the unit from after the string if it has none.
int64_t quoted_interval(TokenStream& tokens) {
    const Token& token = tokens.take();
    const std::string content = unquote(token.text);
    const bool is_negative = content.starts_with('-');
    std::string text = content.substr(is_negative ? 1 : 0);
    Span span = token.span;
    if (unit_millis(tokens.peek().text)) {
        text.append(" ").append(tokens.take().text);
        span = tokens.since(span);
    }
    try {
        TokenStream inner(text);
        const int64_t millis = inner.duration().millis;
        if (!inner.at(TokenKind::End)) {
            inner.fail("nothing more");
        }
        return is_negative ? -millis : millis;
    } catch (const SqlError&) {
        throw SqlError(span,
                       "an interval is a whole number of MILLISECONDS, SECONDS, MINUTES, HOURS or "
                       "DAYS that a timestamp can hold, as in INTERVAL '10' SECOND.");
    }
}

}  // namespace

std::optional<int64_t> interval(TokenStream& tokens) {
    const bool is_quoted = tokens.at(TokenKind::String, 1);
    if (!tokens.at("INTERVAL") || (!is_quoted && !tokens.at(TokenKind::Integer, 1))) {
        return std::nullopt;
    }
    tokens.take();
    return is_quoted ? quoted_interval(tokens) : tokens.duration().millis;
}

}  // namespace weir::grammar
