#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Every function here takes any bytes. A malformed sequence reads as one U+FFFD, and takes as many
// bytes as it does in Java.
namespace weir::utf8 {

inline constexpr char32_t replacement = 0xFFFD;

bool is_ascii(std::string_view text);
bool is_valid(std::string_view text);
/// The text with U+FFFD in the place of each malformed sequence.
std::string repair(std::string_view text);

/// The code point at `offset`, which must be inside the text and is moved past it.
char32_t next(std::string_view text, size_t& offset);
/// A surrogate, or a number past U+10FFFF, is appended as '?', as in Java.
void append(std::string& out, char32_t code_point);

/// The number of code points.
size_t length(std::string_view text);

/// The number of UTF-16 units, which is what Java calls a string's length.
size_t utf16_length(std::string_view text);
std::u16string to_utf16(std::string_view text);
/// Half of a surrogate pair becomes '?'.
std::string from_utf16(std::u16string_view units);

}  // namespace weir::utf8
