#include "state/entry_list.h"

#include <algorithm>
#include <utility>

namespace weir {

void EntryList::add(const CacheEntry& entry) {
    const BytesView key = entry.key();
    if (unsorted_.empty()) {
        common_ = key;
    } else if (!are_equal(key.substr(0, common_.size()), common_)) {
        common_ = {common_.begin(), std::ranges::mismatch(common_, key).in1};
        stale_words_ = unsorted_.size();
    }
    unsorted_.push_back({word_at(key, common_.size()), &entry});
    needs_sort_ = true;
}

void EntryList::drop_below(BytesView bound) {
    std::erase_if(unsorted_, [&](const KeyWord& each) { return EntryLess()(each.entry, bound); });
    // Dropping moves none towards the back.
    stale_words_ = std::min(stale_words_, unsorted_.size());
    sorted_.erase(sorted_.begin(), sorted_.lower_bound(bound));
}

void EntryList::clear() {
    sorted_.clear();
    unsorted_.clear();
    stale_words_ = 0;
}

void EntryList::sort() {
    if (std::exchange(needs_sort_, false)) {
        read_words(std::span(unsorted_).first(stale_words_), common_.size());
        sort_by_key(unsorted_, common_.size());
        stale_words_ = unsorted_.size();
    }
}

const SortedEntries& EntryList::sorted() {
    sort();
    constexpr size_t lead = 16;
    for (size_t i = 0; i < unsorted_.size(); ++i) {
        __builtin_prefetch(unsorted_[std::min(i + lead, unsorted_.size() - 1)].entry + 1);
        sorted_.insert(sorted_.end(), unsorted_[i].entry);
    }
    unsorted_.clear();
    stale_words_ = 0;
    return sorted_;
}

SortedEntries EntryList::take() {
    sorted();
    unsorted_.shrink_to_fit();
    return std::exchange(sorted_, {});
}

}  // namespace weir
