#pragma once

#include <cstddef>

#include "core/error.h"
#include "core/text.h"

namespace weir {

/// A syntax tree takes many times the memory of its text.
inline constexpr size_t max_statement_bytes = size_t{4} << 20U;

inline void check_statement_length(size_t bytes) {
    if (bytes > max_statement_bytes) {
        throw Error(concat("this statement is longer than ", max_statement_bytes >> 20U,
                           " MiB, with its variables filled in, and that is the most."));
    }
}

}  // namespace weir
