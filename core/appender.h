#pragma once

#include <array>
#include <utility>

#include "core/bytes.h"

namespace weir {

/// Appends what the `put_` functions of bytes.h do, but gathers small pieces first, since each
/// append to a string is a call and a check of its capacity. The bytes are in `out` after `finish`.
class Appender {
public:
    explicit Appender(Bytes& out) : out_(out) {}
    Appender(const Appender&) = delete;
    Appender& operator=(const Appender&) = delete;

    /// The most that `room` gives.
    static constexpr size_t capacity = 1024;

    /// Where so many bytes can be written. `keep` then says where they end.
    char* room(size_t size) {
        if (std::cmp_greater(size, buffer_.data() + capacity - next_)) [[unlikely]] {
            finish();
        }
        return next_;
    }

    void keep(char* end) { next_ = end; }

    void byte(uint8_t value) {
        char* out = room(1);
        *out = static_cast<char>(value);
        keep(out + 1);
    }

    void varint(uint64_t number) {
        char* out = room(10);
        for (; number >= 0x80U; number >>= 7U) {
            *out++ = static_cast<char>(number | 0x80U);
        }
        *out = static_cast<char>(number);
        keep(out + 1);
    }

    void signed_varint(int64_t number) { varint(to_zigzag(number)); }

    void big_endian(uint64_t number) {
        const uint64_t swapped = __builtin_bswap64(number);
        keep(static_cast<char*>(std::memcpy(room(sizeof swapped), &swapped, sizeof swapped)) +
             sizeof swapped);
    }

    void ordered(int64_t number) {
        big_endian(static_cast<uint64_t>(number) ^ (uint64_t{1} << 63U));
    }

    void bytes(BytesView data) {
        if (data.size() > capacity) [[unlikely]] {
            finish().append(data);
            return;
        }
        keep(copy_bytes(room(data.size()), data));
    }

    void sized(BytesView data) {
        varint(data.size());
        bytes(data);
    }

    /// More may be added afterwards, to either.
    Bytes& finish() {
        out_.append(buffer_.data(), static_cast<size_t>(next_ - buffer_.data()));
        next_ = buffer_.data();
        return out_;
    }

private:
    Bytes& out_;
    std::array<char, capacity> buffer_;
    char* next_ = buffer_.data();
};

}  // namespace weir
