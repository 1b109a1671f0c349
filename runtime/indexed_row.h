#pragma once

#include "core/bytes.h"
#include "core/value.h"

namespace weir {

/// A row as an IndexRows step gives it. Its last column is a byte that says whether the row is
/// there or has gone from this key, and then the row's identity as `put_key` writes it.
struct IndexedRow {
    /// Null if it has gone.
    const Value* row = nullptr;
    BytesView identity;

    /// `width` is that of the row without its last column.
    static IndexedRow read(const Value* row, size_t width) {
        const BytesView tag = row[width].as_bytes();
        return {tag.front() != 0 ? row : nullptr, tag.substr(1)};
    }
};

}  // namespace weir
