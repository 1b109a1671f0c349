#pragma once

#include <cstdint>
#include <random>

namespace weir {

/// From the system's source, so that no two servers or runs draw the same.
inline uint64_t random_id() {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>(1, INT64_MAX)(device);
}

}  // namespace weir
