#pragma once

#include <cstddef>
#include <cstdint>

// The one memory budget. It is the process's, as memory is, and any thread may use it.
//
// A share is a ceiling, not a target: each part has a size that is enough for full speed, and takes
// the smaller of the two. So a large limit makes no small job fat.
namespace weir {

enum class MemoryUse : uint8_t {
    State,      ///< memtables, the block cache with indexes and filters, and clean entries
    Dirty,      ///< state that waits for a commit, or for a transient query to spill it
    Caches,     ///< the groups of aggregates and combiners
    Fetching,   ///< the records of partitions that are catching up
    Writing,    ///< producers' queues, and the embedded log's open transactions
    Responses,  ///< rows that wait for their clients
    Log,        ///< the embedded log's RocksDB and its compaction
};

/// Call it before the parts are made, since most of them read their share once.
void set_memory_limit(size_t bytes);
size_t memory_limit();

size_t memory_share(MemoryUse use);
/// Whether the claims on a share have used it up.
bool is_exhausted(MemoryUse use);

/// What one holder has of a share that any number of holders draw on. One thread uses it at a time.
class MemoryClaim {
public:
    explicit MemoryClaim(MemoryUse use) : use_(use) {}
    ~MemoryClaim() { set(0); }
    MemoryClaim(const MemoryClaim&) = delete;
    MemoryClaim& operator=(const MemoryClaim&) = delete;

    /// It never fails: the holder asks `is_too_large` where it can give memory back.
    void set(size_t bytes) {
        // In steps, so that threads seldom touch the counter that they share.
        if (const size_t stepped = bytes / step * step; stepped != held_) {
            charge(stepped);
        }
    }

    /// Each holder may have as much as is still free. So none waits for another, busy ones settle
    /// at equal parts, and some room is always left for a new one. It is judged when the claim
    /// changes.
    bool is_too_large() const { return is_too_large_; }

private:
    static constexpr size_t step = size_t{8} << 10U;

    void charge(size_t bytes);

    MemoryUse use_;
    size_t held_ = 0;
    bool is_too_large_ = false;
};

}  // namespace weir
