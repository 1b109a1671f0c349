#pragma once

#include <functional>
#include <memory>
#include <span>

#include "state/entry_cache.h"
#include "state/held_commits.h"
#include "state/key_filter.h"
#include "state/rocks_reading.h"
#include "state/sorted_files.h"
#include "state/state_database.h"
#include "state/store_tail.h"
#include "state/store_writes.h"

namespace weir {

/// What the database keeps about a store, beside its data.
struct StoreRecord {
    /// Starts each of the store's keys. No other store ever gets it.
    Bytes prefix;
    Bytes expired_below;
    Bytes stamp;
};

/// A store's uncommitted writes, over its committed keys in RocksDB. Its last few commits may wait
/// in the cache, or be held for their lifetime. The changelog has those, should the server crash.
class WriteBackStore final : public CachedStore {
public:
    WriteBackStore(rocksdb::DB& database, const RocksFolder& folder,
                   std::atomic<int64_t>& free_cache_bytes, std::string name, StoreRecord record,
                   std::function<void(WriteBackStore&)> on_close);
    ~WriteBackStore() override { on_close_(*this); }

    std::optional<BytesView> get(BytesView key) override;
    void prefetch(std::span<const HashedKey> keys) override { cache_.prefetch(keys); }
    void put(BytesView key, BytesView value) override { write(key, value); }
    void add(BytesView key, BytesView value) override;
    void erase(BytesView key) override { write(key, std::nullopt); }
    void scan(BytesView from, BytesView to, const EntryVisitor& visit) override;
    void expire_below(BytesView bound) override;
    void set_lifetime(Lifetime lifetime) override { lifetime_ = lifetime; }

    size_t dirty_bytes() const override { return cache_.dirty_bytes(); }
    size_t rewritten_bytes() const override { return cache_.rewritten_bytes(); }
    void visit_dirty(const WriteVisitor& visit) override;
    BytesView expired_below() const override { return expired_below_; }
    BytesView stamp() const override { return committed_.stamp; }
    bool is_ahead_of_snapshots() const override { return cache_.is_waiting(); }

    const std::string& name() const { return name_; }
    BytesView prefix() const { return committed_.prefix; }
    /// Takes the uncommitted writes as committed. Returns about how many bytes are due to RocksDB.
    size_t commit(const Bytes& stamp, bool may_wait);
    /// Makes all due that it can, before it is closed. Returns as `commit` does.
    size_t release_all();
    /// The record that goes with what is due. None if nothing is.
    std::optional<StoreRecord> due_record() const;
    /// Whether what is due is single keys in order, as a file takes them.
    bool is_due_sorted() const;
    void add_due(rocksdb::WriteBatch& batch);
    void add_due(SortedFiles& files) const;
    /// Call once that is written.
    void finish_write();

private:
    /// False for a key that has expired, whose write is dropped.
    bool begin_write(BytesView key);
    void write(BytesView key, const std::optional<BytesView>& value);
    void load_tail();
    bool is_range_due() const;
    template <typename Visit>
    void visit_due(Visit visit) const;
    void commit_to_tail(const StoreWrites& writes);
    void start_filter();
    BytesView prefixed(BytesView key);
    template <typename Cursor>
    void merge(BytesView from, BytesView to, Cursor& committed, const EntryVisitor& visit);

    rocksdb::DB& database_;
    const RocksFolder& folder_;
    rocksdb::ReadOptions read_options_;
    std::string name_;
    StoreRecord committed_;
    std::function<void(WriteBackStore&)> on_close_;

    Bytes expired_below_;
    EntryCache cache_;
    /// Of the uncommitted writes.
    std::optional<Lifetime> lifetime_;
    /// As of the last commit, if that waits in the cache.
    StoreRecord waiting_;
    HeldCommits held_;
    StoreTail tail_;
    /// Made when the tail no longer holds all keys, if single keys have been read by then.
    std::optional<KeyFilter> filter_;
    bool has_been_read_ = false;
    std::atomic<int64_t>& free_cache_bytes_;
    /// Kept from scan to scan, but only until a commit that is sure to come: it pins memtables.
    std::unique_ptr<RangeCursor> cursor_;
    Bytes key_;
    Bytes value_;
};

}  // namespace weir
