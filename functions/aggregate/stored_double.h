#pragma once

#include <bit>
#include <cstdint>

#include "core/bytes.h"

namespace weir {

inline void put_double(Bytes& out, double number) {
    put_big_endian(out, std::bit_cast<uint64_t>(number));
}

inline double read_double(ByteReader& in) {
    return std::bit_cast<double>(in.big_endian());
}

}  // namespace weir
