#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "broker/record.h"
#include "core/value.h"

namespace weir {

/// An event time before every other: no row has been seen yet.
constexpr int64_t no_time = INT64_MIN;
constexpr int64_t end_of_time = INT64_MAX;

/// Adds without overflow, stopping at the ends of time.
constexpr int64_t add_time(int64_t time, int64_t duration) {
    int64_t sum = 0;
    if (__builtin_add_overflow(time, duration, &sum)) {
        return duration < 0 ? no_time : end_of_time;
    }
    return sum;
}

/// A record of one of a query's streams or tables.
struct SourceRecord {
    struct From {
        std::string_view name;
        std::string_view topic;
        Partition partition{};
        /// False if only the record's offset and timestamp came through a repartition.
        bool has_contents = true;
    };

    const From* from = nullptr;
    const Record* record = nullptr;
};

/// One record of a stream, or one update of a table. The plan's Shape gives the widths.
struct Change {
    /// Null: the record has no key.
    const Value* key = nullptr;
    /// Null: a tombstone.
    const Value* row = nullptr;
    /// The row that this one replaces in a table, if any.
    const Value* previous = nullptr;
    /// Never negative.
    int64_t timestamp = 0;
    /// On its way through a combiner, a change may stand for a run of hopping windows, as a slice:
    /// it then has the start of the first and the end of the last.
    int64_t window_start = 0;
    int64_t window_end = 0;
    /// Of the record that caused the change. They go on to the sink.
    std::span<const Header> headers;
    /// The record that is to blame if the change is bad. Null for what many records, or time,
    /// have caused, and after a repartition unless ON_ERROR needs it.
    const SourceRecord* source = nullptr;

    /// The latest timestamp of the row's own lane, by which it is late or not. A TimeKeeper sets
    /// it.
    int64_t lane_time = no_time;
    /// No row of any lane upstream is expected before this time. A row that comes straight from a
    /// source has no such bound.
    int64_t watermark = end_of_time;
    /// The source partition, among those that feed the next window or repartition.
    int32_t lane = 0;
    /// If not 0, the row is one BYTES value: the saved aggregates of so many rows.
    uint32_t combined = 0;
};

using Changes = std::span<Change>;

/// Calls `goes_on` once for each change, in order, and it may alter them. Moves those for which it
/// is true to the front, and returns them.
template <typename Predicate>
Changes keep_if(Changes changes, const Predicate& goes_on) {
    size_t kept = 0;
    for (Change& change : changes) {
        if (!goes_on(change)) {
            continue;
        }
        // Most stay where they are.
        if (&changes[kept] != &change) {
            changes[kept] = change;
        }
        ++kept;
    }
    return changes.first(kept);
}

/// Replaces each row and previous row by `make(row, blamed)`, which gives null for one that fails
/// and is left out. `blamed` is null for a previous row, which was reported when new.
template <typename Make>
Changes map_rows(Changes changes, const Make& make) {
    return keep_if(changes, [&](Change& change) {
        if (change.previous != nullptr) {
            change.previous = make(change.previous, nullptr);
        }
        if (change.row == nullptr) {
            return true;
        }
        change.row = make(change.row, &change);
        // A row that is left out deletes nothing. But the next operators have seen a table's
        // previous row and will never be told of it again, so that has to be taken back now.
        return change.row != nullptr || change.previous != nullptr;
    });
}

}  // namespace weir
