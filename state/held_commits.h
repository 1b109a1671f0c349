#pragma once

#include <span>
#include <vector>

#include "core/memory_budget.h"
#include "state/store_writes.h"

namespace weir {

/// The commits that one store's cache has given up, and when each is due to RocksDB. Large ones
/// with a lifetime are held for a while, since it may be over before they have to be written.
class HeldCommits {
public:
    /// Each is one more search for a read.
    static constexpr size_t most = 16;

    /// Returns about how many bytes are due.
    size_t add(StoreWrites writes);
    /// Makes all due, and returns as `add` does.
    size_t release_all();

    /// Oldest first.
    std::span<const StoreWrites> all() const { return commits_; }
    std::span<const StoreWrites> due() const { return all().first(due_); }
    void drop_due();

    bool is_useless(const StoreWrites& writes) const {
        return writes.lifetime && writes.lifetime->until < now_;
    }

private:
    size_t due_bytes() const;

    std::vector<StoreWrites> commits_;
    size_t due_ = 0;
    MemoryClaim claim_{MemoryUse::Dirty};
    /// The `now` of the last lifetime that was committed.
    int64_t now_ = INT64_MIN;
    /// The commits in a row that were still of use when they had to be written.
    size_t held_in_vain_ = 0;
    /// After many of those, as many go straight to RocksDB.
    int commits_to_pass_ = 0;
};

}  // namespace weir
