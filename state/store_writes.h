#pragma once

#include <memory>
#include <optional>

#include <absl/container/btree_set.h>

#include "core/arena.h"
#include "state/bytes_map.h"
#include "state/state_store.h"
#include "state/stored_value.h"

namespace weir {

/// A key's latest value. The key's bytes lie right behind it.
struct CacheEntry {
    StoredValue value;
    uint32_t key_size = 0;
    /// The commit that it was last written for, and the round in which it was last read.
    uint32_t written_in : 24 = 0;
    uint32_t read_in : 8 = 0;

    BytesView key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
};

struct EntryLess {
    using is_transparent = void;

    static BytesView key_of(BytesView key) { return key; }
    static BytesView key_of(const CacheEntry* entry) { return entry->key(); }
    bool operator()(const auto& left, const auto& right) const {
        return BytesLess()(key_of(left), key_of(right));
    }
};

using SortedEntries = absl::btree_set<const CacheEntry*, EntryLess>;

/// Visits entries whose order is not that of their memory.
template <typename Entries, typename Visit>
void visit_entries(const Entries& entries, Visit visit) {
    constexpr int lead = 12;
    constexpr size_t most_prefetched = 256;
    // The entry is fetched first, and tells where its value is.
    auto far = entries.begin();
    auto near = entries.begin();
    for (int i = 0; i < 2 * lead && far != entries.end(); ++i, ++far) {
        std::ranges::advance(near, i % 2);
    }
    for (const CacheEntry* entry : entries) {
        if (far != entries.end()) {
            __builtin_prefetch(*far++);
            const BytesView next = (*near)->value.get().value_or((*near)->key());
            for (size_t at = 0; at < std::min(next.size(), most_prefetched); at += 64) {
                __builtin_prefetch(next.data() + at);
            }
            ++near;
        }
        visit(entry->key(), entry->value.get());
    }
}

struct EntryMemory {
    /// Large values lie apart, so that a search stays in the processor's cache.
    Arena entries;
    Arena large_values;

    size_t used() const { return entries.used() + large_values.used(); }
};

/// The writes of one commit to one store, which RocksDB does not have yet.
struct StoreWrites {
    SortedEntries entries;
    std::shared_ptr<const EntryMemory> memory;
    size_t bytes = 0;
    std::optional<Lifetime> lifetime;
    /// As of the commit.
    Bytes expired_below;
    Bytes stamp;
};

}  // namespace weir
