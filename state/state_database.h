#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "state/state_store.h"

namespace weir {

class BulkLoad;

/// A StateStore as its task's commit sees it.
class CachedStore : public StateStore {
public:
    /// The memory that uncommitted writes hold.
    virtual size_t dirty_bytes() const = 0;
    /// The part of that for keys which were known to have a value. The longer a commit waits, the
    /// more of such writes merge.
    virtual size_t rewritten_bytes() const = 0;

    /// Visits the uncommitted writes in key order. An erased key has no value. The views stay
    /// valid until the next write or commit.
    virtual void visit_dirty(const WriteVisitor& visit) = 0;

    /// The highest bound given to `expire_below`, or empty. Commits keep it.
    virtual BytesView expired_below() const = 0;

    /// What the last commit kept beside the data. Empty for a new store.
    virtual BytesView stamp() const = 0;
    /// Whether snapshots lack a commit that was allowed to wait. It stays so until a further one.
    virtual bool is_ahead_of_snapshots() const = 0;
};

struct StoreCommit {
    CachedStore* store = nullptr;
    /// Says how far the data is up to date. Opaque here.
    Bytes stamp;
    /// A large commit to keys that keep coming back may stay in memory, and merge with the next.
    bool may_wait = false;
};

/// A read that was to keep to memory needs the disk.
class NotInMemory : public std::exception {};

/// Committed state at one instant. One thread uses it at a time.
class StateSnapshot {
public:
    virtual ~StateSnapshot() = default;

    /// From now on `get` throws NotInMemory rather than wait for the disk, and `scan` is not
    /// called.
    virtual void keep_to_memory() = 0;

    /// The view is valid until the next call. A store that does not exist is empty.
    virtual std::optional<BytesView> get(const std::string& store, BytesView key) = 0;
    virtual void scan(const std::string& store, BytesView from, BytesView to,
                      const EntryVisitor& visit) = 0;
};

/// The one RocksDB that holds every store of a server. Any thread may call it, and it outlives its
/// stores and snapshots. A crash may lose the latest commits, but each only whole and with all that
/// followed it in its stores: the changelog has them. Failures throw StorageError.
class StateDatabase {
public:
    virtual ~StateDatabase() = default;

    /// Creates the store if it is new. A store is open at most once at a time, and closing it
    /// discards its uncommitted writes.
    virtual std::unique_ptr<CachedStore> open_store(const std::string& name) = 0;
    /// The store must be closed. One that does not exist is no error.
    virtual void drop_store(const std::string& name) = 0;
    virtual std::vector<std::string> store_names() = 0;
    /// An estimate of the bytes in the open stores whose names start so.
    virtual uint64_t size_of(const std::string& name_prefix) = 0;

    /// For a store that exists.
    virtual std::unique_ptr<BulkLoad> load(const std::string& name) = 0;

    /// Writes the stores' uncommitted writes, expiries and stamps atomically. Those with a
    /// lifetime, or that may wait, can follow with a later commit, or when their store is closed.
    virtual void commit(std::span<const StoreCommit> stores) = 0;

    virtual std::unique_ptr<StateSnapshot> snapshot() = 0;

    /// A read or a write has failed, and all calls throw until every store and snapshot is closed.
    /// The next one then opens the database as after a crash, or empty if it was damaged.
    virtual bool has_failed() const = 0;
};

}  // namespace weir
