#pragma once

#include <cstddef>

#include "core/error.h"
#include "core/text.h"
#include "core/value.h"

// A function whose result can be much larger than its arguments checks it before it allocates.
namespace weir {

inline constexpr size_t max_result_bytes = size_t{16} << 20U;
inline constexpr size_t max_result_items = max_result_bytes / sizeof(Value);

inline void check_result_bytes(size_t bytes) {
    if (bytes > max_result_bytes) {
        throw DataError(
            concat("a function's result would be longer than ", max_result_bytes, " bytes"));
    }
}

inline void check_result_items(size_t items) {
    if (items > max_result_items) {
        throw DataError(
            concat("a function's result would have more than ", max_result_items, " elements"));
    }
}

}  // namespace weir
