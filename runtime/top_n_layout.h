#pragma once

#include <span>
#include <vector>

#include "planner/plan.h"
#include "runtime/change.h"
#include "runtime/segments.h"

namespace weir {

/// A row among the first of its partition. Its bytes live elsewhere.
struct RankedRow {
    /// Sorts as the rows rank.
    BytesView order;
    /// The timestamp, and the row without its rank.
    BytesView value;

    bool operator==(const RankedRow&) const = default;
};

/// How a TopN step's rankings lie in its store, for the operator and for pull queries.
///
/// A ranking's key is the partition as `put_key` writes it. With a window, the segment of the
/// window's end goes before that, and its start and end after it. The value has all of its rows.
class TopNLayout {
public:
    explicit TopNLayout(const plan::Step& step);

    bool is_windowed() const { return window_.kind != plan::WindowKind::None; }
    /// The columns of the result's key that are the partition.
    size_t partition_width() const { return partition_width_; }
    Segments& segments() { return segments_; }
    /// The lowest end of a window that retention still keeps at `time`.
    int64_t retained_from(int64_t time) const;
    /// No window with that start ends later.
    int64_t latest_end(int64_t start) const;

    /// For a change whose key starts with its partition.
    void put_key(Bytes& out, const Change& change) const;
    /// A change with the ranking's partition as its key, its window, and no row.
    Change describe(BytesView key, Arena& arena) const;
    /// The described change with the key and the row of one rank, counted from 1.
    Change at_rank(Change described, int64_t rank, const RankedRow* row, Arena& arena) const;

    static void put_rows(Bytes& out, std::span<const RankedRow> rows);
    /// They point into `value`.
    static void read_rows(BytesView value, std::vector<RankedRow>& rows);

private:
    const plan::Shape& shape_;
    const plan::Window& window_;
    size_t partition_width_;
    Segments segments_;
};

}  // namespace weir
