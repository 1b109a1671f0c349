#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/aggregate_layout.h"
#include "runtime/top_n_reader.h"
#include "state/state_database.h"

namespace weir {

/// The keys that a pull query wants, as `put_key` writes them.
struct KeyBounds {
    /// None: all from `lowest` up to but not including `past_highest`.
    std::optional<std::vector<Bytes>> keys;
    Bytes lowest;
    /// Empty: no end.
    Bytes past_highest;
    plan::TimeRange window_start;
    plan::TimeRange window_end;
};

/// Reads the committed rows of an Aggregate, a TopN or a StoreTable, and skips what the bounds rule
/// out.
class TableReader {
public:
    /// Gets each row, which lives in the arena, and returns false to stop.
    using Visitor = std::function<bool(const Change& change)>;

    TableReader(const plan::Step& step, TaskContext& context, Arena& arena, Visitor visit);

    /// The name of the step's store, and of its note.
    const std::string& store() const { return store_; }

    /// Reads one partition's store, given its task's note: one key, or with none all within the
    /// bounds. What has expired by `now` is left out. False if the visitor stopped it.
    bool read(StateSnapshot& snapshot, int64_t now, const std::string& local_store, BytesView note,
              const KeyBounds& bounds, std::optional<BytesView> key);

private:
    void read_rows(const std::string& local_store, std::optional<BytesView> key);
    void read_windows(const std::string& local_store, const AggregateTimes& times,
                      std::optional<BytesView> key);
    plan::TimeRange wanted_times(const AggregateTimes& times) const;
    bool emit(BytesView key, BytesView value);

    const plan::Shape& shape_;
    std::string store_;
    std::optional<AggregateLayout> layout_;
    bool has_deadlines_ = false;
    Arena& arena_;
    Visitor visit_;
    std::optional<TopNReader> top_n_;
    // Of the read in hand.
    StateSnapshot* snapshot_ = nullptr;
    const KeyBounds* bounds_ = nullptr;
    int64_t now_ = 0;
    bool goes_on_ = true;
};

}  // namespace weir
