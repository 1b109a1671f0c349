#pragma once

#include <functional>
#include <memory>

#include <absl/container/btree_map.h>

#include "core/arena.h"
#include "state/clean_cache.h"
#include "state/rocks_reading.h"
#include "state/state_database.h"

namespace weir {

/// What the database keeps about a store, beside its data.
struct StoreRecord {
    /// Starts each of the store's keys. No other store ever gets it.
    Bytes prefix;
    Bytes expired_below;
    Bytes stamp;
};

/// A store's uncommitted writes, over its committed keys in RocksDB.
class WriteBackStore final : public CachedStore {
public:
    WriteBackStore(rocksdb::DB& database, const RocksFolder& folder,
                   std::atomic<int64_t>& free_cache_bytes, std::string name, StoreRecord record,
                   std::function<void()> on_close);
    ~WriteBackStore() override { on_close_(); }

    std::optional<BytesView> get(BytesView key) override;
    void put(BytesView key, BytesView value) override { write(key, value); }
    void erase(BytesView key) override { write(key, std::nullopt); }
    void scan(BytesView from, BytesView to, const EntryVisitor& visit) override;
    void expire_below(BytesView bound) override;

    size_t dirty_bytes() const override;
    void visit_dirty(const std::function<void(BytesView key, std::optional<BytesView> value)>&
                         visit) const override;
    BytesView expired_below() const override { return expired_below_; }
    BytesView stamp() const override { return committed_.stamp; }

    const std::string& name() const { return name_; }
    /// Adds the uncommitted writes and expiry to `batch`, and returns the record that goes with
    /// them.
    StoreRecord prepare_commit(rocksdb::WriteBatch& batch, const Bytes& stamp);
    /// Call once that batch is written.
    void finish_commit(StoreRecord record);

private:
    void write(BytesView key, std::optional<BytesView> value);
    /// False if no committed key is at or above this one.
    bool disk_reaches(BytesView key) const { return highest_ && key <= *highest_; }
    BytesView prefixed(BytesView key);
    void merge(BytesView from, BytesView to, RangeCursor* disk, const EntryVisitor& visit) const;

    rocksdb::DB& database_;
    const RocksFolder& folder_;
    rocksdb::ReadOptions read_options_;
    std::string name_;
    StoreRecord committed_;
    std::function<void()> on_close_;

    Bytes expired_below_;
    /// No committed key is higher. Keys that start with a time mostly are, and cost no read.
    std::optional<Bytes> highest_;
    Arena arena_;
    absl::btree_map<BytesView, StoredValue> dirty_;
    /// The entry of `dirty_` that was last found or added, if any: a write mostly follows a read.
    std::pair<const BytesView, StoredValue>* last_ = nullptr;
    CleanCache clean_;
    /// Kept from scan to scan, but only until a commit that is sure to come: it pins memtables.
    std::unique_ptr<RangeCursor> cursor_;
    Bytes key_;
    Bytes value_;
};

}  // namespace weir
