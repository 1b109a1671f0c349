#pragma once

#include <span>
#include <vector>

#include "core/memory_budget.h"
#include "runtime/accumulators.h"
#include "runtime/change.h"
#include "state/key_index.h"

namespace weir {

/// One key and window, with its aggregates' states right behind it.
struct Group {
    /// `put_key`'s bytes, and with a window its start. A slice has its end too.
    BytesView key;
    int64_t timestamp = 0;
    /// The row that the table held before, if the owner keeps it.
    const Value* previous = nullptr;
    uint32_t rows = 0;
    /// Whether the store held this group.
    bool is_stored = false;

    char* states() { return reinterpret_cast<char*>(this + 1); }

    /// Makes it as new, since a table cannot give up a single group.
    void vacate(Accumulators& accumulators) {
        accumulators.destroy(states());
        accumulators.initialize(states());
        *this = {.key = key};
    }
};

/// Works out the key of each change's group, for a batch at once.
class GroupKeys {
public:
    GroupKeys(const plan::Shape& grouped, bool is_windowed, bool are_slices = false)
        : key_width_(grouped.key.size()), is_windowed_(is_windowed), are_slices_(are_slices) {}

    /// Valid until the next call.
    std::span<const HashedKey> of(Changes changes);
    /// Gives its memory back.
    void shrink();

private:
    size_t key_width_;
    bool is_windowed_;
    bool are_slices_;
    Bytes bytes_;
    std::vector<size_t> ends_;
    std::vector<HashedKey> keys_;
};

/// The groups that were touched since it was last emptied. It is both the combiner before a
/// repartition and the cache of the aggregate after it.
class GroupTable {
public:
    explicit GroupTable(Accumulators& accumulators) : accumulators_(accumulators) {}
    ~GroupTable();
    GroupTable(const GroupTable&) = delete;
    GroupTable& operator=(const GroupTable&) = delete;

    /// A hint that these groups are about to be looked for.
    void prefetch(std::span<const HashedKey> keys) const { index_.prefetch(keys); }
    /// A new group has no rows, and initialized states.
    Group& find(const HashedKey& key);
    /// A new group, which cannot be found.
    Group& add(BytesView key);
    /// Null if there is none.
    Group* look_up(const HashedKey& key) { return index_.find(key); }
    /// Adds the change to its group, or takes it back.
    void apply(Group& group, const Change& change);

    /// In the order of their first rows.
    std::span<Group* const> groups() const { return groups_; }
    /// Lives until `clear`.
    Arena& memory() { return memory_; }
    /// Whether it holds more than that, or more than the server's caches have room for.
    bool exceeds(size_t most_bytes);
    /// It keeps room for as many groups.
    void clear();
    /// As `clear`, but it keeps nothing, since the next rows may be long in coming.
    void shrink();

private:
    struct KeyOf {
        BytesView operator()(const Group& group) const { return group.key; }
    };

    /// An estimate, with what the states hold on the heap.
    size_t bytes();

    Accumulators& accumulators_;
    KeyIndex<Group, KeyOf> index_;
    std::vector<Group*> groups_;
    Arena memory_;
    MemoryClaim claim_{MemoryUse::Caches};
    size_t heap_bytes_ = 0;
    size_t unmeasured_rows_ = 0;
};

}  // namespace weir
