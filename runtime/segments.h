#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/metrics.h"
#include "runtime/tally.h"
#include "state/state_store.h"

namespace weir {

/// Cuts time into segments, which lead the keys of a store so that old ones expire in one step.
/// The length is part of the stored format.
class Segments {
public:
    /// For entries that are kept for `retention`. With none, all time is one segment.
    explicit Segments(std::optional<int64_t> retention)
        : length_(retention ? std::max<int64_t>(*retention / 4, 60'000) : INT64_MAX) {}

    int64_t of(int64_t time) const { return std::max<int64_t>(time, 0) / length_; }

    /// Makes `key` the prefix of a segment's keys.
    static void start_key(Bytes& key, int64_t segment) {
        key.clear();
        put_ordered(key, segment);
    }

    /// Drops the segments that hold only times before `time`.
    void expire(StateStore& store, int64_t time) {
        if (of(time) > first_) {
            first_ = of(time);
            Bytes bound;
            start_key(bound, first_);
            store.expire_below(bound);
        }
    }

    /// Notes entries that were added at a time, or with a negative count erased.
    void count(int64_t time, int64_t entries) { entries_.add(of(time), entries); }

    /// As `expire`, and adds those of the entries that it drops to `expired`.
    void expire(StateStore& store, int64_t time, Counter& expired) {
        expire(store, time);
        entries_.take_before(first_, [&](int64_t rows) { expired += std::max<int64_t>(rows, 0); });
    }

private:
    int64_t length_;
    int64_t first_ = 0;
    Tally entries_;
};

}  // namespace weir
