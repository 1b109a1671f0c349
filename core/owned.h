#pragma once

#include <memory>

namespace weir {

template <auto destroy>
struct Destroyer {
    template <typename T>
    void operator()(T* object) const {
        destroy(object);
    }
};

/// Owns an object of a C library, given the function that frees it.
template <typename T, auto destroy>
using Owned = std::unique_ptr<T, Destroyer<destroy>>;

}  // namespace weir
