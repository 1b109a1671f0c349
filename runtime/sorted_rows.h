#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/memory_budget.h"
#include "runtime/sort_keys.h"

namespace weir {

/// Changes in memory, to be sorted by their partition and then by an ORDER BY. With a limit, it
/// keeps little more than the first rows of each partition.
class SortedRows {
public:
    struct Options {
        std::span<const plan::Expr> partition;
        std::span<const plan::SortKey> order;
        std::optional<int64_t> limit;
        bool later_wins = false;
    };

    /// Its bytes are the partition, the sort keys, what breaks ties, and the change.
    struct Entry {
        const char* bytes = nullptr;
        uint32_t partition_end = 0;
        uint32_t order_end = 0;
        uint32_t key_end = 0;
        uint32_t size = 0;

        BytesView partition() const { return {bytes, partition_end}; }
        /// Equal for rows of one partition that the ORDER BY does not tell apart.
        BytesView order() const { return {bytes, order_end}; }
        BytesView key() const { return {bytes, key_end}; }
    };

    /// What the arguments point to outlives it.
    SortedRows(const Options& options, const plan::Shape& shape, TaskContext& task);

    /// Throws Error if the memory budget has no room for them.
    void add(Changes changes, Arena& arena);
    /// The same for memory that the caller holds beside the rows.
    void charge(size_t more_bytes);

    std::span<const Entry> sort();
    /// Counts the rows as they came.
    int64_t arrival(const Entry& entry) const;
    /// Its row ends with `more`, and it points into the entry.
    Change decode(const Entry& entry, Row more, Arena& arena) const;

private:
    void add(const Change& change, Arena& arena);
    void compact();

    Options options_;
    const plan::Shape& shape_;
    ExpressionList partition_;
    SortKeys order_;
    std::unique_ptr<Arena> memory_ = std::make_unique<Arena>();
    std::vector<Entry> entries_;
    int64_t arrivals_ = 0;
    size_t compacted_size_ = 0;
    /// With one partition and a limit, no row after this key counts.
    Bytes worst_;
    Bytes bytes_;
    MemoryClaim claim_{MemoryUse::Dirty};
};

}  // namespace weir
