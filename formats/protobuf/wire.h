#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "core/bytes.h"

// Protobuf's wire format. All input is padded as a Decoder's is, so a read may pass its end, and
// the caller compares the position afterwards.
namespace weir::protobuf {

enum class Wire : uint8_t { Varint, Fixed64, Sized, GroupStart, GroupEnd, Fixed32 };

inline constexpr uint32_t largest_field_number = (1U << 29U) - 1;

constexpr uint32_t tag_of(uint32_t number, Wire wire) {
    return number << 3U | static_cast<uint32_t>(wire);
}

/// What follows a tag: the bits of a number, or the size and the start of some bytes.
struct Payload {
    uint64_t number = 0;
    const char* data = "";

    BytesView bytes() const { return {data, number}; }
};

/// Throws DataError.
[[noreturn]] void malformed(const char* cause);

template <typename T>
T load(const char* position) {
    T word;
    std::memcpy(&word, position, sizeof word);
    return word;
}

/// Returns the position after it. It does not branch on the length, which in real data is too
/// irregular to predict.
[[gnu::always_inline]] inline const char* read_varint(const char* position, uint64_t& number) {
    constexpr uint64_t top_bits = 0x8080808080808080U;
    const auto word = load<uint64_t>(position);
    const auto more = load<uint16_t>(position + 8);
    const uint64_t stops = ~word & top_bits;
    // All ones if the number has over eight bytes, as every negative one does.
    const uint64_t is_long = 0 - static_cast<uint64_t>(stops == 0);
    const uint64_t has_tenth = is_long & (more >> 7U) & 1U;
    if ((has_tenth & (more >> 15U)) != 0) [[unlikely]] {
        malformed("a number has over ten bytes");
    }
    uint64_t bits = word & (stops ^ (stops - 1)) & ~top_bits;
    bits = (bits & 0x007F007F007F007FU) | (bits & 0x7F007F007F007F00U) >> 1U;
    bits = (bits & 0x00003FFF00003FFFU) | (bits & 0x3FFF00003FFF0000U) >> 2U;
    bits = (bits & 0x000000000FFFFFFFU) | (bits & 0x0FFFFFFF00000000U) >> 4U;
    number = bits | (is_long & more & 0x7FU) << 56U | (has_tenth & (more >> 8U)) << 63U;
    const auto last = static_cast<unsigned>(__builtin_ctzll(stops | uint64_t{1} << 63U)) / 8;
    return position + last + 1 + (is_long & 1U) + has_tenth;
}

/// Reads a size and that many bytes, which must lie before `end`.
[[gnu::always_inline]] inline const char* read_sized(const char* position, const char* end,
                                                     Payload& payload) {
    payload.number = static_cast<uint8_t>(*position);
    payload.data = payload.number < 0x80U ? position + 1 : read_varint(position, payload.number);
    if (payload.data > end || std::cmp_greater(payload.number, end - payload.data)) [[unlikely]] {
        malformed("a field is longer than its message");
    }
    return payload.data + payload.number;
}

/// Reads what follows `tag`, which must lie before `end`. A group's payload is its fields.
const char* read_payload(uint64_t tag, const char* position, const char* end, Payload& payload);

}  // namespace weir::protobuf
