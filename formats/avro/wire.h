#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "core/bytes.h"
#include "formats/avro/schema.h"

// The pieces of Avro's binary encoding.
namespace weir::avro {

static_assert(std::endian::native == std::endian::little);

/// A string, or bytes.
inline void put_counted(Bytes& out, BytesView bytes) {
    put_signed(out, static_cast<int64_t>(bytes.size()));
    out += bytes;
}

/// As a Float or a Double.
inline void put_real(Bytes& out, Kind kind, double number) {
    if (kind == Kind::Float) {
        const auto narrow = static_cast<float>(number);
        out.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
    } else {
        out.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
}

/// Reads one body, which `decoder_padding` bytes follow. Each call throws DataError rather than
/// pass the end.
class Cursor {
public:
    explicit Cursor(BytesView body) : at_(body.data()), end_(body.data() + body.size()) {}

    size_t left() const { return static_cast<size_t>(end_ - at_); }
    /// The next byte, which at the end is one of the padding.
    uint8_t peek() const { return static_cast<uint8_t>(*at_); }

    BytesView take(uint64_t size) {
        if (size > left()) {
            fail("the data ends too early");
        }
        const BytesView taken(at_, size);
        at_ += size;
        return taken;
    }

    /// An int or a long.
    int64_t whole() {
        uint64_t zigzag = peek();
        size_t size = 1;
        if (zigzag >= 0x80U) {
            zigzag &= 0x7FU;
            for (uint64_t group = 0x80U; group >= 0x80U; ++size) {
                if (size == 10) {
                    fail("a number has more than 10 bytes");
                }
                group = static_cast<uint8_t>(at_[size]);
                zigzag |= (group & 0x7FU) << (7 * size);
            }
        }
        take(size);
        return from_zigzag(zigzag);
    }

    BytesView counted() { return take(static_cast<uint64_t>(whole())); }

    template <typename Real>
    Real real() {
        Real number = 0;
        std::memcpy(&number, take(sizeof number).data(), sizeof number);
        return number;
    }

    /// Of a union's branch or an enum's symbol.
    size_t index(size_t count) {
        const auto place = static_cast<uint64_t>(whole());
        if (place >= count) {
            fail("a union or an enum has no such choice");
        }
        return place;
    }

    [[noreturn]] static void fail(const char* cause);

private:
    const char* at_;
    const char* end_;
};

}  // namespace weir::avro
