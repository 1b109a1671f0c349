#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/memory_budget.h"
#include "runtime/accumulators.h"
#include "runtime/frame_rows.h"
#include "runtime/operator.h"
#include "state/bytes_map.h"

namespace weir {

/// What a RunningOver knows of one partition.
struct OverPartition {
    int64_t rows_seen = 0;
    /// The highest value of the first sort key.
    int64_t latest = no_time;
    /// Of a RANGE: that of the last row that was dropped.
    int64_t dropped_time = no_time;
    /// The aggregates of all rows, for a frame that starts with the partition.
    char* states = nullptr;
    FrameRows rows;
    /// The rows from here on differ from the stored ones.
    int64_t changed_from = INT64_MAX;
};

/// The partitions of a RunningOver, cached over their store.
///
/// A partition's key is `put_key`'s bytes. Its value has its counts, its saved aggregates and, if
/// they are few, its rows. Else those lie in pages, under the key and the page's number, so that a
/// long frame is written only where it has changed. Such a partition stays cached after a commit.
class OverState {
public:
    /// `running` is null unless the partitions have aggregates.
    OverState(const std::string& store, std::optional<int64_t> ttl, Accumulators* running,
              TaskContext& task);
    ~OverState();
    OverState(const OverState&) = delete;
    OverState& operator=(const OverState&) = delete;

    /// For the caller to change. It is valid until `trim` or `flush`.
    OverPartition& touch(Row key);
    /// Call it after each batch. It flushes if the cache has grown too large.
    void trim();
    void flush();

private:
    struct Cached : OverPartition {
        Bytes key;
        std::vector<uint64_t> memory;
        /// The pages that the store has.
        int64_t first_page = 0;
        int64_t end_page = 0;
        int64_t expires_at = end_of_time;
        /// Later than the partition, so that they need not be renewed with each write.
        int64_t pages_expire_at = no_time;
        size_t counted_bytes = 0;
        bool is_touched = false;
        bool is_in_batch = false;
    };

    Cached& load(BytesView key);
    void read(Cached& partition, BytesView value);
    void write(Cached& partition);
    void write_pages(Cached& partition);
    BytesView page_key(const Cached& partition, int64_t page);
    void evict(Cached& partition);
    void evict_all();

    TaskContext& task_;
    std::optional<int64_t> ttl_;
    ExpiringStore* expiring_;
    StateStore& store_;
    Accumulators* running_;
    BytesMap<std::unique_ptr<Cached>> cached_;
    std::vector<Cached*> touched_;
    std::vector<Cached*> in_batch_;
    size_t bytes_ = 0;
    size_t bytes_after_flush_ = 0;
    MemoryClaim claim_{MemoryUse::Caches};
    Bytes key_;
    Bytes page_key_;
    Bytes value_;
};

}  // namespace weir
