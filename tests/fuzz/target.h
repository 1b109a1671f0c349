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

extern "C" [[gnu::used]] inline int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    weir::fuzz({reinterpret_cast<const char*>(data), size});
    return 0;
}
