#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "core/memory_budget.h"
#include "state/entry_list.h"
#include "state/key_index.h"

namespace weir {

/// The single keys that one store has written or read, absent ones included. The dirty ones stay
/// until a commit gives them up. The others stay while they are read again, and are forgotten all
/// at once.
///
/// All stores draw on one budget for those, and each may hold as much as is still free. So no store
/// takes a lock, busy stores settle at equal shares, and some room is always left for a new one.
class EntryCache {
public:
    explicit EntryCache(std::atomic<int64_t>& free_bytes) : free_bytes_(free_bytes) {}
    EntryCache(const EntryCache&) = delete;
    EntryCache& operator=(const EntryCache&) = delete;
    ~EntryCache() { free_bytes_ += charged_; }

    void prefetch(std::span<const HashedKey> keys) const { index_.prefetch(keys); }
    /// Null if the key is not cached. Valid until the next change.
    const StoredValue* read(const HashedKey& key);
    /// Takes what the disk has for a key that is not cached, if there is room.
    void remember(const HashedKey& key, std::optional<BytesView> value);
    /// False if the key was cached with a value, and so is known to have been written before.
    bool write(const HashedKey& written, const std::optional<BytesView>& value);
    /// Writes a key that has no unstored entry. Only the lists get it, so `read` will not find it.
    void add(BytesView key, BytesView value);
    /// The keys below are no longer dirty, and must not be asked for again.
    void expire_below(BytesView bound);

    bool is_dirty() const { return !dirty_.empty(); }
    /// As `CachedStore` has them.
    size_t dirty_bytes() const { return added_bytes_ + rewritten_bytes_; }
    size_t rewritten_bytes() const { return rewritten_bytes_; }
    EntryList& dirty() { return dirty_; }
    /// It has kept committed entries back.
    bool is_waiting() const { return is_waiting_; }
    /// Those and the dirty ones. Valid until the next write.
    const SortedEntries& unstored() { return (is_waiting_ ? waiting_ : dirty_).sorted(); }

    /// What a commit may do with its entries. Each allows the ones before it.
    enum class Keeping : uint8_t {
        Nothing,
        Cached,   ///< the next write then changes them in the result too
        Waiting,  ///< many are kept back, so that each key of several commits is given up once
    };
    /// Gives up the unstored entries, or nothing if they wait.
    std::optional<StoreWrites> commit(Keeping keeping);

private:
    struct KeyOf {
        BytesView operator()(const CacheEntry& entry) const { return entry.key(); }
    };

    CacheEntry* make_entry(BytesView key);
    void set(CacheEntry& entry, const std::optional<BytesView>& value);
    /// Lists an entry that is not dirty yet, and returns the bytes that a commit will take for it.
    size_t make_dirty(CacheEntry& entry);
    size_t bytes() const { return memory_->used() + index_.bytes(); }
    bool goes_on_waiting();
    bool fits_budget();
    bool is_worth_keeping();
    void forget();

    std::shared_ptr<EntryMemory> memory_ = std::make_shared<EntryMemory>();
    KeyIndex<CacheEntry, KeyOf> index_;
    size_t entries_ = 0;

    EntryList dirty_;
    size_t added_bytes_ = 0;
    size_t rewritten_bytes_ = 0;
    uint32_t commit_ = 1;

    bool is_waiting_ = false;
    /// The unstored entries, while it waits.
    EntryList waiting_;
    /// The first commit that it has not given up.
    uint32_t unstored_since_ = 1;
    size_t unstored_bytes_ = 0;
    MemoryClaim waiting_claim_{MemoryUse::Dirty};

    std::atomic<int64_t>& free_bytes_;
    int64_t charged_ = 0;
    /// A round lasts until the cache has doubled.
    uint8_t round_ = 0;
    size_t entries_before_round_ = 0;
    /// The reads in this round of keys that were there before it, each key once.
    size_t reads_of_old_ = 0;
};

}  // namespace weir
