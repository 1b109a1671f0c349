#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

// The commonest pieces of JSON, read eight bytes at a time. These functions may read up to 24 bytes
// past the end of the text, and may return a position there.
namespace weir::json_words {

static_assert(std::endian::native == std::endian::little);

inline uint64_t load(const char* bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

constexpr uint64_t each_byte(uint8_t byte) {
    return uint64_t{0x0101010101010101} * byte;
}

/// The place of the first byte whose top bit is set. There is one.
inline unsigned first_marked(uint64_t marks) {
    return static_cast<unsigned>(__builtin_ctzll(marks)) / 8;
}

/// Goes to the first quote, backslash, control character or byte beyond ASCII.
inline const char* skip_plain_text(const char* position, const char* end) {
    for (; position < end; position += 8) {
        const uint64_t word = load(position);
        // A borrow can mark a byte wrongly, but only after one that is marked rightly.
        const uint64_t marks =
            (((word ^ each_byte('"')) - each_byte(1)) | ((word ^ each_byte('\\')) - each_byte(1)) |
             (word - each_byte(' ')) | word) &
            each_byte(0x80);
        if (marks != 0) {
            return position + first_marked(marks);
        }
    }
    return position;
}

/// Marks at least the first byte that is not a digit.
inline uint64_t non_digits(uint64_t word) {
    return ((word + each_byte(0x7F - '9')) | (word - each_byte('0'))) & each_byte(0x80);
}

/// The number of digits that start here, or 0 if there are over 15.
inline unsigned count_digits(const char* position) {
    if (const uint64_t marks = non_digits(load(position)); marks != 0) {
        return first_marked(marks);
    }
    const uint64_t marks = non_digits(load(position + 8));
    return marks == 0 ? 0 : 8 + first_marked(marks);
}

/// The number that one to eight digits spell.
inline uint64_t short_number(const char* position, unsigned count) {
    uint64_t word = (load(position) << (64 - (8 * count))) & each_byte(0x0F);
    word = ((word * 10) + (word >> 8U)) & 0x00FF00FF00FF00FFU;
    word = ((word * 100) + (word >> 16U)) & 0x0000FFFF0000FFFFU;
    return ((word * 10'000) + (word >> 32U)) & 0xFFFFFFFFU;
}

/// The number that one to sixteen digits spell.
inline uint64_t number(const char* position, unsigned count) {
    if (count <= 8) {
        return short_number(position, count);
    }
    return (short_number(position, count - 8) * 100'000'000) +
           short_number(position + count - 8, 8);
}

}  // namespace weir::json_words
