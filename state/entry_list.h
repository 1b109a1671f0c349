#pragma once

#include <vector>

#include "state/store_writes.h"

namespace weir {

/// Entries with different keys, which are put in order only when somebody asks.
class EntryList {
public:
    bool empty() const { return unsorted_.empty() && sorted_.empty(); }
    void add(const CacheEntry& entry);
    void drop_below(BytesView bound);

    /// Valid until the next change.
    const SortedEntries& sorted();
    /// Leaves it empty.
    SortedEntries take();

    /// As `visit_entries` over `sorted`, but it builds no tree that nobody has asked for.
    template <typename Visit>
    void visit_in_order(Visit visit) {
        if (sorted_.empty()) {
            sort();
            visit_entries(unsorted_, visit);
        } else {
            visit_entries(sorted(), visit);
        }
    }

private:
    void sort();

    /// Each entry is in one of the two.
    SortedEntries sorted_;
    std::vector<const CacheEntry*> unsorted_;
    /// What all keys in `unsorted_` start with.
    BytesView common_;
    bool needs_sort_ = false;
};

}  // namespace weir
