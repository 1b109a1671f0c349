#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// Reads the characters, escapes and classes of a Java regular expression: all that matches one
/// character. What it returns is in the syntax that RE2 and PCRE2 share. Throws DataError.
class RegexScanner {
public:
    static constexpr int max_depth = 100;

    struct Flags {
        bool ignore_case = false;
        bool unicode_case = false;
        bool unicode_classes = false;
        bool dot_all = false;
        bool multiline = false;
        bool comments = false;
        bool unix_lines = false;
    };

    explicit RegexScanner(std::string_view pattern);

    [[noreturn]] void fail(std::string_view cause) const;

    Flags& flags() { return flags_; }
    /// Whether something was read that RE2 lacks.
    bool needs_backtracking() const { return needs_backtracking_; }
    void require_backtracking() { needs_backtracking_ = true; }

    /// What is left, after any blanks and comments that the flags allow.
    std::string_view rest();
    bool take(std::string_view prefix);
    /// The text up to `end`, which is skipped.
    std::string_view take_until(char end);

    /// A literal, a bracketed class, or an escape that stands for either.
    std::string take_character();

private:
    struct Members;

    char32_t next();
    std::optional<char32_t> take_digits(int base, size_t least, size_t most);
    char32_t take_literal();
    char32_t take_escaped_literal();
    char32_t take_utf16_escape();
    bool take_named_class(Members& members);
    void add_range(Members& members, char32_t first, char32_t last) const;
    void take_member(Members& members, int depth);
    std::string take_bracketed(int depth);

    std::string_view pattern_;
    /// The pattern with each \Q...\E turned into escapes.
    std::string text_;
    size_t offset_ = 0;
    Flags flags_;
    bool needs_backtracking_ = false;
};

}  // namespace weir
