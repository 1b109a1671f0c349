#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/bytes.h"

namespace weir {

/// The rows of one partition that a frame or a LAG may still reach. Each has a position, which
/// counts the rows that were dropped before it too.
class FrameRows {
public:
    struct Entry {
        /// Its place in a RANGE.
        int64_t time = 0;
        /// The calls' arguments, as `put_row` writes them.
        Bytes arguments;
    };

    explicit FrameRows(int64_t first = 0) : first_(first) {}

    int64_t first() const { return first_; }
    int64_t end() const { return first_ + size(); }
    int64_t size() const { return static_cast<int64_t>(entries_.size() - dropped_); }
    const Entry& at(int64_t position) const { return entries_[dropped_ + (position - first_)]; }
    /// The position of the first row at or after `time`.
    int64_t lower_bound(int64_t time) const;

    /// Puts it behind all rows that are not later, and returns its position.
    int64_t insert(int64_t time, BytesView arguments);
    void drop_before(int64_t position);

    /// The saved aggregates of so many rows from a position. Null if they were not kept, or if the
    /// rows have changed since.
    const Bytes* block(int64_t start, int64_t rows) const;
    const Bytes& keep_block(int64_t start, int64_t rows, Bytes saved);

    size_t bytes() const { return (entries_.capacity() * sizeof(Entry)) + heap_bytes_; }

private:
    /// By their end, and then their length.
    using Blocks = std::map<std::pair<int64_t, int64_t>, Bytes>;

    void forget(Blocks::iterator from, Blocks::iterator to);

    int64_t first_;
    std::vector<Entry> entries_;
    size_t dropped_ = 0;
    Blocks blocks_;
    size_t heap_bytes_ = 0;
};

}  // namespace weir
