#include "parser/token_stream.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "core/text.h"

namespace weir {

TokenStream::TokenStream(std::string_view sql) : sql_(sql) {
    Lexer lexer(sql);
    for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
        if (token.kind == TokenKind::Invalid || token.kind == TokenKind::Unclosed ||
            token.kind == TokenKind::Variable) {
            throw SqlError(token.span, describe_mistake(token) + ".");
        }
        tokens_.push_back(token);
    }
    // What is missing at the end is shown right after the last word, not after trailing comments.
    const Span last = tokens_.empty() ? Span{} : tokens_.back().span;
    tokens_.push_back({.span = {last.offset + last.length, 0}});
}

const Token& TokenStream::peek(size_t ahead) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

bool TokenStream::at(std::string_view text, size_t ahead) const {
    return equals_ignoring_case(peek(ahead).text, text);
}

bool TokenStream::at_name(size_t ahead) const {
    return at(TokenKind::QuotedName, ahead) ||
           (at(TokenKind::Word, ahead) && !is_reserved(peek(ahead).text));
}

const Token& TokenStream::take() {
    const Token& token = peek();
    position_ = std::min(position_ + 1, tokens_.size() - 1);
    return token;
}

bool TokenStream::accept(std::string_view text) {
    return accept_all({text});
}

bool TokenStream::accept_all(std::initializer_list<std::string_view> texts) {
    size_t ahead = 0;
    for (const std::string_view text : texts) {
        if (!at(text, ahead++)) {
            return false;
        }
    }
    position_ += ahead;
    return true;
}

void TokenStream::expect(std::string_view text) {
    if (!accept(text)) {
        fail(text);
    }
}

ast::Name TokenStream::name(std::string_view what) {
    const Token& token = peek();
    if (!at_name()) {
        if (token.kind == TokenKind::Word) {
            throw SqlError(token.span, concat(expected(what),
                                              " To use this reserved word as a "
                                              "name, put it between backticks."));
        }
        fail(what);
    }
    if (token.kind == TokenKind::QuotedName && token.text.size() == 2) {
        throw SqlError(token.span, "a name cannot be empty. An empty string is written ''.");
    }
    take();
    return {token.kind == TokenKind::Word ? to_upper(token.text) : unquote(token.text), token.span};
}

std::string TokenStream::string(std::string_view what) {
    if (!at(TokenKind::String)) {
        fail(concat(what, " between single quotes"));
    }
    return unquote(take().text);
}

int64_t TokenStream::count(std::string_view what) {
    if (!at(TokenKind::Integer)) {
        fail(what);
    }
    const Token& token = take();
    int64_t number = 0;
    if (std::from_chars(token.text.begin(), token.text.end(), number).ec != std::errc()) {
        throw SqlError(token.span, concat(token.text, " is too large."));
    }
    return number;
}

ast::Duration TokenStream::duration() {
    const Span start = peek().span;
    const int64_t units = count("a length of time, such as 10 SECONDS");
    const std::optional<int64_t> unit = unit_millis(peek().text);
    if (!unit) {
        fail_among({"MILLISECONDS", "SECONDS", "MINUTES", "HOURS", "DAYS"});
    }
    take();
    // A few lengths can then be added to each other and to a timestamp without overflow.
    constexpr int64_t longest = INT64_MAX / 8;
    if (units > longest / *unit) {
        throw SqlError(since(start), "this length of time is too long.");
    }
    return {units * *unit, since(start)};
}

Span TokenStream::since(Span start) const {
    const Span last = tokens_[position_ - 1].span;
    return {start.offset, last.offset + last.length - start.offset};
}

std::string TokenStream::expected(std::string_view what) const {
    if (at(TokenKind::End)) {
        return concat("expected ", what, ", but the text ends here.");
    }
    constexpr size_t longest_shown = 60;
    const std::string_view found = peek().text;
    return concat("expected ", what, ", but found ",
                  found.size() > longest_shown ? "something else" : found,
                  at(TokenKind::Symbol) ? "" : ".");
}

void TokenStream::fail(std::string_view what) const {
    throw SqlError(peek().span, expected(what));
}

void TokenStream::fail_among(std::initializer_list<std::string_view> keywords) const {
    const std::vector<std::string> words(keywords.begin(), keywords.end());
    const std::string what =
        concat(join(std::span(words).first(words.size() - 1), ", "), " or ", words.back());
    throw SqlError(
        peek().span,
        expected(what) + (at(TokenKind::Word) ? did_you_mean(to_upper(peek().text), words) : ""));
}

TokenStream::Nesting::Nesting(TokenStream& tokens, int levels) : tokens_(tokens), levels_(levels) {
    if (tokens.nesting_ + levels > ast::max_depth) {
        throw SqlError(tokens.peek().span,
                       concat("this is nested more than ", ast::max_depth, " levels deep."));
    }
    tokens.nesting_ += levels;
}

std::optional<int64_t> unit_millis(std::string_view word) {
    static constexpr std::array<std::pair<std::string_view, int64_t>, 5> units{{
        {"MILLISECOND", 1},
        {"SECOND", 1000},
        {"MINUTE", 60'000},
        {"HOUR", 3'600'000},
        {"DAY", 86'400'000},
    }};
    if (word.ends_with('S') || word.ends_with('s')) {
        word.remove_suffix(1);
    }
    for (const auto& [name, millis] : units) {
        if (equals_ignoring_case(word, name)) {
            return millis;
        }
    }
    return std::nullopt;
}

}  // namespace weir
