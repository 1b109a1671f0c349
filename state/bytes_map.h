#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/bytes.h"

namespace weir {

/// Debian's Abseil has a string_view of its own, and gives the standard one a much slower hash.
struct BytesHash {
    size_t operator()(BytesView bytes) const {
        return absl::Hash<absl::string_view>()({bytes.data(), bytes.size()});
    }
};

template <typename T>
using BytesMap = absl::flat_hash_map<BytesView, T, BytesHash>;

}  // namespace weir
