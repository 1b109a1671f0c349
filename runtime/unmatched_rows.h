#pragma once

#include "runtime/join_sides.h"
#include "runtime/segments.h"

namespace weir {

/// The rows of an outer stream join that nothing has matched yet, in the order in which their
/// windows close.
class UnmatchedRows {
public:
    struct Id {
        /// The last time at which the row's window is open.
        int64_t open_until = 0;
        /// The row's place among all that the join has seen.
        uint64_t sequence = 0;
    };

    UnmatchedRows(const plan::Step& step, const std::string& name, int64_t retention,
                  TaskContext& task);

    /// `open_until` is not before any time given to `pad`.
    void add(Id id, Side side, const Change& change);
    void remove(Id id);

    /// False if no row's window has closed by `time`.
    bool may_be_due(int64_t time) const { return earliest_ < time; }
    /// Adds to `out`, with NULLs for the other side, up to FanOut::step rows whose windows have
    /// closed by `time`. They take their headers, lane and watermark from `cause`.
    void pad(int64_t time, const Change& cause, FanOut& out);

private:
    BytesView key_of(Id id);
    Change padded(BytesView value, Change result, Arena& arena) const;

    const plan::Step& step_;
    JoinedRows rows_;
    StateStore& store_;
    Segments segments_;
    /// The keys below it are done. They are not erased one by one, but expire with their segment.
    Bytes& cursor_;
    /// No row's window closes before this.
    int64_t earliest_ = no_time;
    Bytes key_;
    Bytes value_;
};

}  // namespace weir
