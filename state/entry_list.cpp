#include "state/entry_list.h"

#include <algorithm>
#include <utility>

#include "state/key_sort.h"

namespace weir {

void EntryList::add(const CacheEntry& entry) {
    const BytesView key = entry.key();
    common_ = unsorted_.empty()
                  ? key
                  : BytesView(common_.begin(), std::ranges::mismatch(common_, key).in1);
    unsorted_.push_back(&entry);
    needs_sort_ = true;
}

void EntryList::drop_below(BytesView bound) {
    std::erase_if(unsorted_, [&](const CacheEntry* entry) { return EntryLess()(entry, bound); });
    sorted_.erase(sorted_.begin(), sorted_.lower_bound(bound));
}

void EntryList::sort() {
    if (std::exchange(needs_sort_, false)) {
        sort_by_key(unsorted_, common_.size());
    }
}

const SortedEntries& EntryList::sorted() {
    sort();
    constexpr size_t lead = 16;
    for (size_t i = 0; i < unsorted_.size(); ++i) {
        __builtin_prefetch(unsorted_[std::min(i + lead, unsorted_.size() - 1)] + 1);
        sorted_.insert(sorted_.end(), unsorted_[i]);
    }
    unsorted_.clear();
    return sorted_;
}

SortedEntries EntryList::take() {
    sorted();
    unsorted_.shrink_to_fit();
    return std::exchange(sorted_, {});
}

}  // namespace weir
