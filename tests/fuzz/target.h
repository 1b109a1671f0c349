#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace weir {

/// What each target defines. An exception that leaves it is a finding.
void fuzz(std::string_view input);

/// Makes a finding of a property that does not hold.
inline void require(bool holds, std::string_view property) {
    if (!holds) {
        std::cerr << "does not hold: " << property << '\n';
        std::abort();
    }
}

}  // namespace weir

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" [[gnu::used]] inline int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    weir::fuzz({static_cast<const char*>(static_cast<const void*>(data)), size});
    return 0;
}
