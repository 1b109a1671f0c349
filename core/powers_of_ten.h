#pragma once

#include <array>
#include <cstddef>

namespace weir {

/// From 1 up to 10 to the power of `highest`.
template <typename Number, size_t highest>
inline constexpr auto powers_of_ten = [] {
    std::array<Number, highest + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) {
        powers[i] = powers[i - 1] * 10;
    }
    return powers;
}();

}  // namespace weir
