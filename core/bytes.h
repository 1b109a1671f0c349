#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace weir {

using Bytes = std::string;
using BytesView = std::string_view;

inline constexpr size_t kilobyte = 1024;
inline constexpr size_t megabyte = 1024 * kilobyte;

/// As memmove, but with no call for the few bytes of most keys and fields. Returns the copy's end.
[[gnu::always_inline]] inline char* copy_bytes(char* to, BytesView from) {
    const size_t size = from.size();
    // The first and the last bytes, which may overlap.
    const auto copy_ends = [&]<size_t width>(std::array<char, width> first) {
        std::array<char, width> last;
        std::memcpy(first.data(), from.data(), width);
        std::memcpy(last.data(), from.data() + size - width, width);
        std::memcpy(to, first.data(), width);
        std::memcpy(to + size - width, last.data(), width);
    };
    if (size >= 8 && size <= 16) {
        copy_ends(std::array<char, 8>());
    } else if (size > 16 && size <= 32) {
        copy_ends(std::array<char, 16>());
    } else if (size >= 4 && size < 8) {
        copy_ends(std::array<char, 4>());
    } else if (size != 0) {
        std::memmove(to, from.data(), size);
    }
    return to + size;
}

/// Appends an unsigned number in 7-bit groups, lowest first.
inline void put_varint(Bytes& out, uint64_t number) {
    for (; number >= 0x80U; number >>= 7U) {
        out += static_cast<char>(number | 0x80U);
    }
    out += static_cast<char>(number);
}

/// Counts 0, -1, 1, -2 and so on, so that a number near zero has a short varint.
constexpr uint64_t to_zigzag(int64_t number) {
    return (static_cast<uint64_t>(number) << 1U) ^ (number < 0 ? ~uint64_t{0} : 0);
}

constexpr int64_t from_zigzag(uint64_t bits) {
    return static_cast<int64_t>((bits >> 1U) ^ (0 - (bits & 1U)));
}

inline void put_signed(Bytes& out, int64_t number) {
    put_varint(out, to_zigzag(number));
}

inline void put_big_endian(Bytes& out, uint64_t number) {
    const uint64_t swapped = __builtin_bswap64(number);
    out.append(reinterpret_cast<const char*>(&swapped), sizeof swapped);
}

/// Appends eight bytes that sort as the signed number does.
inline void put_ordered(Bytes& out, int64_t number) {
    put_big_endian(out, static_cast<uint64_t>(number) ^ (uint64_t{1} << 63U));
}

/// Appends the length and then the bytes.
inline void put_sized(Bytes& out, BytesView bytes) {
    put_varint(out, bytes.size());
    out += bytes;
}

/// The lowest key above all that start with `prefix`. Empty if there is none.
Bytes prefix_end(BytesView prefix);

/// Reads back what the `put_` functions wrote. Throws StorageError past the end.
class ByteReader {
public:
    explicit ByteReader(BytesView bytes) : rest_(bytes) {}

    bool empty() const { return rest_.empty(); }
    BytesView rest() const { return rest_; }

    BytesView take(size_t size) {
        if (size > rest_.size()) {
            truncated();
        }
        const BytesView taken(rest_.data(), size);
        rest_.remove_prefix(size);
        return taken;
    }

    uint8_t byte() { return static_cast<uint8_t>(take(1)[0]); }

    [[gnu::always_inline]] uint64_t varint() {
        // In locals, since a store to `rest_` might change the bytes, for all the compiler knows.
        const BytesView bytes = rest_.substr(0, 10);
        uint64_t number = 0;
        for (size_t i = 0; i < bytes.size(); ++i) {
            const uint64_t group = static_cast<uint8_t>(bytes[i]);
            number |= (group & 0x7FU) << (7 * i);
            if (group < 0x80U) {
                rest_.remove_prefix(i + 1);
                return number;
            }
        }
        truncated();
    }

    [[gnu::always_inline]] int64_t signed_varint() { return from_zigzag(varint()); }

    uint64_t big_endian() {
        uint64_t number = 0;
        std::memcpy(&number, take(sizeof number).data(), sizeof number);
        return __builtin_bswap64(number);
    }

    int64_t ordered() { return static_cast<int64_t>(big_endian() ^ (uint64_t{1} << 63U)); }
    BytesView sized() { return take(varint()); }

private:
    [[noreturn]] static void truncated();

    BytesView rest_;
};

}  // namespace weir
