#pragma once

#include <optional>

#include "core/bytes.h"

namespace weir {

/// Many writes to one store, in any order, which become sorted files and never pass through a
/// memtable. Its memory is bounded. Destroying it before `finish` discards them. For one thread.
class BulkLoad {
public:
    virtual ~BulkLoad() = default;

    /// No value erases the key. Of two writes to a key, the later counts.
    virtual void add(BytesView key, std::optional<BytesView> value) = 0;
    /// It should be finished now, and another begun.
    virtual bool is_full() const = 0;
    /// Makes the writes durable and visible, all at once. The store must be closed.
    virtual void finish() = 0;
};

}  // namespace weir
