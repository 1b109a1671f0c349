#pragma once

#include <ranges>
#include <vector>

#include "state/key_sort.h"

namespace weir {

/// Entries with different keys, which are put in order only when somebody asks.
class EntryList {
public:
    bool empty() const { return unsorted_.empty() && sorted_.empty(); }
    void add(const CacheEntry& entry);
    void drop_below(BytesView bound);
    /// It keeps room for as many.
    void clear();

    /// Valid until the next change.
    const SortedEntries& sorted();
    /// Leaves it empty.
    SortedEntries take();

    /// As `visit_entries` over `sorted`, but it builds no tree that nobody has asked for.
    template <typename Visit>
    void visit_in_order(Visit visit) {
        if (sorted_.empty()) {
            sort();
            visit_entries(std::views::transform(unsorted_, &KeyWord::entry), visit);
        } else {
            visit_entries(sorted(), visit);
        }
    }

private:
    void sort();

    /// Each entry is in one of the two.
    SortedEntries sorted_;
    std::vector<KeyWord> unsorted_;
    /// What all keys in `unsorted_` start with.
    BytesView common_;
    /// All but the first so many have the word that follows that.
    size_t stale_words_ = 0;
    bool needs_sort_ = false;
};

}  // namespace weir
