#pragma once

#include <optional>

#include "planner/plan.h"
#include "runtime/operator.h"

namespace weir {

/// A table's latest rows, in a store. The key is `put_key`'s, then with a window its start and end;
/// the value is the timestamp and the row.
class TableRows {
public:
    struct Entry {
        /// Null if there is no such row.
        const Value* row = nullptr;
        int64_t timestamp = 0;
    };

    TableRows(TaskContext& task, StateStore& store, const plan::Shape& shape);

    /// The row with the change's key and window, copied into the arena. The key is not null.
    Entry get(const Change& change, Arena& arena);
    /// Stores the change's row, or erases its key if it has none. False if it rejects the row as
    /// too large.
    bool put(const Change& change);

    /// The change that a stored entry stands for, copied into the arena.
    static Change decode(const plan::Shape& shape, BytesView key, BytesView value, Arena& arena);

private:
    BytesView key_of(const Change& change);

    TaskContext& task_;
    StateStore& store_;
    const plan::Shape& shape_;
    Bytes key_;
    Bytes value_;
};

}  // namespace weir
