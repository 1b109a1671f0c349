#pragma once

#include <algorithm>
#include <cstring>

#include <absl/container/flat_hash_map.h>
#include <endian.h>

#include "core/bytes.h"
#include "state/hashed_key.h"

namespace weir {

/// Debian's Abseil has a string_view of its own, and gives the standard one a much slower hash.
struct BytesHash {
    size_t operator()(BytesView bytes) const {
        return absl::Hash<absl::string_view>()({bytes.data(), bytes.size()});
    }
};

inline HashedKey hashed(BytesView key) {
    return {key, BytesHash()(key)};
}

/// As `<`, but inline, since keys are too short to be worth a call.
struct BytesLess {
    bool operator()(BytesView left, BytesView right) const {
        const size_t common = std::min(left.size(), right.size());
        size_t at = 0;
        for (; at + sizeof(uint64_t) <= common; at += sizeof(uint64_t)) {
            uint64_t one = 0;
            uint64_t other = 0;
            std::memcpy(&one, left.data() + at, sizeof one);
            std::memcpy(&other, right.data() + at, sizeof other);
            if (one != other) {
                return be64toh(one) < be64toh(other);
            }
        }
        for (; at < common; ++at) {
            if (left[at] != right[at]) {
                return static_cast<uint8_t>(left[at]) < static_cast<uint8_t>(right[at]);
            }
        }
        return left.size() < right.size();
    }
};

/// As `==`, but inline for the keys of up to three numbers.
inline bool are_equal(BytesView left, BytesView right) {
    constexpr size_t word = sizeof(uint64_t);
    const size_t size = left.size();
    if (size != right.size() || size < word || size > 4 * word) {
        return left == right;
    }
    const auto agree_at = [&](size_t at) {
        return std::memcmp(left.data() + at, right.data() + at, word) == 0;
    };
    const size_t last = size - word;
    const size_t second = std::min(word, last);
    return agree_at(0) && agree_at(second) && agree_at(last - second) && agree_at(last);
}

template <typename T>
using BytesMap = absl::flat_hash_map<BytesView, T, BytesHash>;

}  // namespace weir
