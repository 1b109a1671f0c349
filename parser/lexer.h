#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"

namespace weir {

enum class TokenKind : uint8_t {
    Word,        ///< a keyword or a bare name
    QuotedName,  ///< between backticks or double quotes
    String,
    Code,  ///< between $$ and $$, or $tag$ and $tag$
    Integer,
    Decimal,
    Double,
    Symbol,
    Variable,  ///< ${name}
    Unclosed,  ///< a quotation or comment that runs to the end of the text
    Invalid,
    End,
};

struct Token {
    TokenKind kind = TokenKind::End;
    /// As written, with its quotes.
    std::string_view text;
    Span span;
};

/// Cuts text into tokens, skipping blanks, comments and a leading byte order mark. It never fails,
/// so that scripts with mistakes in them can still be split.
class Lexer {
public:
    /// Throws Error for a text too long for a Span.
    explicit Lexer(std::string_view text);

    /// End, again and again, after the last token.
    Token next();

private:
    char peek(size_t ahead = 0) const;
    void skip_while(bool (*belongs)(char));
    void skip_blanks();
    TokenKind scan();
    TokenKind scan_quoted(TokenKind kind);
    TokenKind scan_code(std::string_view mark);
    TokenKind scan_number();
    TokenKind scan_symbol();

    std::string_view text_;
    size_t position_ = 0;
};

/// The content of a String or a QuotedName.
std::string unquote(std::string_view quoted);
/// The $$ or $tag$ that `text` starts with, or nothing.
std::string_view code_mark(std::string_view text);
/// The reverse of `unquote`: `text` between two `mark`s, with each one inside it doubled.
std::string quote(std::string_view text, char mark);

/// What is wrong with a Variable, Unclosed or Invalid token.
std::string describe_mistake(const Token& token);

/// Whether the word, in any case, is a name only when it is quoted.
bool is_reserved(std::string_view word);

/// The length of the ${name} that `text` starts with, or 0.
size_t variable_length(std::string_view text);

}  // namespace weir
