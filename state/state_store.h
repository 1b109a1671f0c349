#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "core/bytes.h"
#include "state/hashed_key.h"

namespace weir {

/// Returns false to stop. The views are valid during the call, which must not write to the store.
using EntryVisitor = std::function<bool(BytesView key, BytesView value)>;

/// Is given no value for a key that was erased.
using WriteVisitor = std::function<void(BytesView key, const std::optional<BytesView>& value)>;

/// Until when the writes of a commit are of use, in a time that is the writer's own.
struct Lifetime {
    int64_t until = 0;
    /// It never goes back. Writes whose `until` is below it will not be asked for again.
    int64_t now = 0;
};

/// Keyed state of one task, in key order. Only that task's thread calls it.
/// Writes stay in memory until the commit that carries them has succeeded.
class StateStore {
public:
    virtual ~StateStore() = default;

    /// The view is valid until the next call on this store.
    virtual std::optional<BytesView> get(BytesView key) = 0;
    /// A hint that these keys are about to be read.
    virtual void prefetch(std::span<const HashedKey> /*keys*/) {}
    virtual void put(BytesView key, BytesView value) = 0;
    /// As `put`, for a key that the task writes this once, and from then on only scans.
    virtual void add(BytesView key, BytesView value) { put(key, value); }
    virtual void erase(BytesView key) = 0;

    /// Visits the keys from `from` up to but not including `to`. An empty `to` has no end.
    virtual void scan(BytesView from, BytesView to, const EntryVisitor& visit) = 0;

    /// Drops every key below `bound`, for good: later writes below it are ignored. This is how
    /// whole segments of time expire, on disk and in the changelog, with no tombstones.
    virtual void expire_below(BytesView bound) = 0;

    /// Says that the uncommitted writes only add keys, which no snapshot reads. The store may then
    /// keep them from the disk for a while, and forget them there once they are of no use. A
    /// further write takes that back.
    virtual void set_lifetime(Lifetime /*lifetime*/) {}
};

}  // namespace weir
