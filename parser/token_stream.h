#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parser/ast.h"
#include "parser/lexer.h"

namespace weir {

/// The parser's place in the text. A `text` argument is a keyword in upper case, or a symbol. A
/// `what` argument completes "expected ..." in an error.
class TokenStream {
public:
    /// Throws at the first token that the lexer could not read.
    explicit TokenStream(std::string_view sql);

    const Token& peek(size_t ahead = 0) const;
    bool at(std::string_view text, size_t ahead = 0) const;
    bool at(TokenKind kind, size_t ahead = 0) const { return peek(ahead).kind == kind; }
    bool at_name(size_t ahead = 0) const;

    const Token& take();
    bool accept(std::string_view text);
    /// Takes the tokens only if all of them come next.
    bool accept_all(std::initializer_list<std::string_view> texts);
    void expect(std::string_view text);

    ast::Name name(std::string_view what);
    std::string string(std::string_view what);
    /// A whole number that is not negative.
    int64_t count(std::string_view what);
    /// A count and a time unit.
    ast::Duration duration();

    /// Items with commas between them, at least one.
    template <typename Parse>
    auto list(Parse parse) {
        std::vector<decltype(parse())> items;
        do {
            items.push_back(parse());
        } while (accept(","));
        return items;
    }

    /// Any number of items with commas between them, and then `close`.
    template <typename Parse>
    auto list_until(std::string_view close, Parse parse) {
        auto items = at(close) ? decltype(list(parse))() : list(parse);
        if (!accept(close)) {
            fail(std::string("a comma or ").append(close));
        }
        return items;
    }

    /// From `start` to the last token taken.
    Span since(Span start) const;
    std::string_view text(Span span) const { return sql_.substr(span.offset, span.length); }

    [[noreturn]] void fail(std::string_view what) const;
    /// The same, with the nearest of the keywords suggested.
    [[noreturn]] void fail_among(std::initializer_list<std::string_view> keywords) const;

    /// Counts levels of recursion while it lives, and refuses one too many.
    class Nesting {
    public:
        explicit Nesting(TokenStream& tokens, int levels = 1);
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;
        ~Nesting() { tokens_.nesting_ -= levels_; }

    private:
        TokenStream& tokens_;
        int levels_;
    };

private:
    std::string expected(std::string_view what) const;

    std::string_view sql_;
    std::vector<Token> tokens_;
    size_t position_ = 0;
    int nesting_ = 0;
};

/// The milliseconds in a unit such as "SECOND" or "days".
std::optional<int64_t> unit_millis(std::string_view word);

}  // namespace weir
