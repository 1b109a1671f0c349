#pragma once

#include <cstring>
#include <span>

#include "state/store_writes.h"

// Entries lie all over memory, so each gives eight bytes of its key, and those are sorted.
namespace weir {

struct KeyWord {
    uint64_t word = 0;
    const CacheEntry* entry = nullptr;
};

/// The eight bytes from `at` on, as a number that sorts as they do.
inline uint64_t word_at(BytesView key, size_t at) {
    uint64_t word = 0;
    if (at + sizeof word <= key.size()) {
        std::memcpy(&word, key.data() + at, sizeof word);
        return be64toh(word);
    }
    for (unsigned shift = 56; at < key.size(); ++at, shift -= 8) {
        word |= uint64_t{static_cast<uint8_t>(key[at])} << shift;
    }
    return word;
}

/// Gives each its key's word at `at`.
void read_words(std::span<KeyWord> keys, size_t at);

/// The keys all differ, agree before `at`, and have their words from there. It spoils the words.
void sort_by_key(std::span<KeyWord> keys, size_t at);

}  // namespace weir
