#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/arena.h"

namespace weir {

enum class JsonToken : uint8_t { Null, Boolean, Number, String, Array, Object };

/// Reads any JSON, a token at a time, and throws DataError at the first byte that is wrong. The
/// text is padded as a Decoder's input is.
class JsonScanner {
public:
    JsonScanner(std::string_view text, Arena& arena)
        : begin_(text.data()), position_(begin_), end_(begin_ + text.size()), arena_(arena) {}

    const char* position() const { return position_; }
    const char* end() const { return end_; }
    void move_to(const char* position) { position_ = position; }
    Arena& arena() const { return arena_; }

    /// Skips blanks, and says what the value that starts there is.
    JsonToken peek();

    /// Each reads the value that `peek` has found.
    void read_null() { read_word("null"); }
    bool read_boolean();
    std::string_view read_number();
    /// Points into the text unless it has escapes.
    std::string_view read_string();

    /// Goes to the next element of an array, or past its end, which returns false. The first call
    /// is made at the opening bracket.
    bool next_element(bool is_first) { return next_item(is_first, ']'); }
    /// The same for an object. Reads the member's name, and stops at its value.
    bool next_member(bool is_first, std::string_view& name);

    /// Reads a value of any kind. With `out`, appends it there without its blanks.
    void skip_value(std::string* out = nullptr, int depth = 0);

    /// Throws if a value at this depth would endanger the stack.
    void check_depth(int depth) const;

private:
    /// The byte at the position, or 0 at the end.
    char current() const { return position_ < end_ ? *position_ : '\0'; }
    void skip_blanks();
    void skip_digits();
    bool next_item(bool is_first, char close);
    void read_word(std::string_view word);
    std::string_view unescape(const char* close);
    char32_t read_unicode_escape();
    char32_t read_hex();
    [[noreturn]] void fail(std::string_view expected) const;

    const char* begin_;
    const char* position_;
    const char* end_;
    Arena& arena_;
};

}  // namespace weir
