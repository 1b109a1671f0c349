#include "state/key_sort.h"

#include <algorithm>

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace weir {
namespace {

/// Fewer are compared whole, and so are keys that still agree this far beyond their common start.
constexpr ptrdiff_t fewest_by_words = 16;
constexpr int most_words = 8;

void sort_by_words(std::span<KeyWord> keys, size_t at, int words_left) {
    boost::sort::pdqsort_branchless(
        keys.begin(), keys.end(),
        [](const KeyWord& left, const KeyWord& right) { return left.word < right.word; });
    for (auto first = keys.begin(); first != keys.end();) {
        const auto last = std::find_if(
            first, keys.end(), [&](const KeyWord& each) { return each.word != first->word; });
        if (last - first >= fewest_by_words && words_left > 1) {
            read_words({first, last}, at + sizeof(uint64_t));
            sort_by_words({first, last}, at + sizeof(uint64_t), words_left - 1);
        } else if (last - first > 1) {
            std::ranges::sort(first, last, EntryLess(), &KeyWord::entry);
        }
        first = last;
    }
}

}  // namespace

void read_words(std::span<KeyWord> keys, size_t at) {
    constexpr size_t lead = 16;
    for (size_t i = 0; i < keys.size(); ++i) {
        __builtin_prefetch(keys[std::min(i + lead, keys.size() - 1)].entry + 1);
        keys[i].word = word_at(keys[i].entry->key(), at);
    }
}

void sort_by_key(std::span<KeyWord> keys, size_t at) {
    sort_by_words(keys, at, most_words);
}

}  // namespace weir
