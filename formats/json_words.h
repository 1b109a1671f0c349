#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/bytes.h"

// The commonest pieces of JSON, many bytes at a time. These functions may read up to 64 bytes past
// the end of the text, and may return a position there.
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

/// Marks with its bit at least the first of these 16 bytes that is a quote, a backslash, a control
/// character or beyond ASCII. 0 if all are plain.
inline uint64_t non_plain(const char* position) {
#ifdef __SSE2__
    // Every x86-64 processor has these instructions.
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(position));
    const __m128i marks = _mm_or_si128(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                                    _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))),
                                       _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')));
    return static_cast<unsigned>(_mm_movemask_epi8(marks));
#else
    for (const unsigned offset : {0U, 8U}) {
        const uint64_t word = load(position + offset);
        // A borrow can mark a byte wrongly, but only after one that is marked rightly.
        const uint64_t marks =
            (((word ^ each_byte('"')) - each_byte(1)) | ((word ^ each_byte('\\')) - each_byte(1)) |
             (word - each_byte(' ')) | word) &
            each_byte(0x80);
        if (marks != 0) {
            return uint64_t{1} << (offset + first_marked(marks));
        }
    }
    return 0;
#endif
}

/// Goes to the first byte that is not plain.
inline const char* skip_plain_text(const char* position, const char* end) {
    if (const uint64_t marks = non_plain(position); marks != 0) {
        return position + __builtin_ctzll(marks);
    }
    // In long steps, since a wrong guess at their number costs more than the bytes do.
    for (position += 16; position < end; position += 64) {
        const uint64_t marks = non_plain(position) | non_plain(position + 16) << 16U |
                               non_plain(position + 32) << 32U | non_plain(position + 48) << 48U;
        if (marks != 0) {
            return position + __builtin_ctzll(marks);
        }
    }
    return position;
}

/// Copies the text, and may write 16 bytes more. False if it is not all plain. It reads only the
/// text itself.
inline bool copy_plain_text(char* to, std::string_view text) {
    if (text.size() < 16) {
        std::memset(copy_bytes(to, text), ' ', 16);
        return non_plain(to) == 0;
    }
    const size_t last = text.size() - 16;
    uint64_t marks = 0;
    const auto copy = [&](size_t at) {
        marks |= non_plain(text.data() + at);
        std::memcpy(to + at, text.data() + at, 16);
    };
    for (size_t at = 0; at < text.size(); at += 32) {
        copy(std::min(at, last));
        copy(std::min(at + 16, last));
    }
    return marks == 0;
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

/// The eight digits of a number below 100 million, as bytes from 0 to 9.
inline uint64_t spread_digits(uint64_t number) {
    static constexpr auto triples = [] {
        std::array<uint32_t, 1000> table{};
        for (uint32_t i = 0; i < table.size(); ++i) {
            table[i] = (i / 100) | (i / 10 % 10) << 8U | (i % 10) << 16U;
        }
        return table;
    }();
    const auto small = static_cast<uint32_t>(number);
    const uint32_t thousands = small / 1000;
    const uint32_t millions = small / 1'000'000;
    return triples[millions] >> 8U | uint64_t{triples[thousands - (millions * 1000)]} << 16U |
           uint64_t{triples[small - (thousands * 1000)]} << 40U;
}

/// Writes the number's digits, and up to 7 bytes more. Returns the position after the digits.
[[gnu::always_inline]] inline char* write_number(char* position, uint64_t number) {
    constexpr uint64_t eight_digits = 100'000'000;
    const auto write = [&](uint64_t digits, unsigned zeros) {
        const uint64_t text = (digits | each_byte('0')) >> (8 * zeros);
        std::memcpy(position, &text, sizeof text);
        position += 8 - zeros;
    };
    const auto write_first = [&](uint64_t part) {
        const uint64_t digits = spread_digits(part);
        write(digits, static_cast<unsigned>(std::countr_zero(digits | (uint64_t{1} << 56U))) / 8);
    };
    if (number < eight_digits) {
        write_first(number);
        return position;
    }
    const uint64_t upper = number / eight_digits;
    if (upper < eight_digits) {
        write_first(upper);
    } else {
        write_first(upper / eight_digits);
        write(spread_digits(upper % eight_digits), 0);
    }
    write(spread_digits(number % eight_digits), 0);
    return position;
}

}  // namespace weir::json_words
