#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include <rocksdb/db.h>
#include <rocksdb/snapshot.h>

#include "core/error.h"
#include "core/log.h"
#include "core/memory_budget.h"
#include "state/delayed_flush.h"
#include "state/disposable_rocks.h"
#include "state/open.h"
#include "state/rocks_bulk_load.h"
#include "state/rocks_leftovers.h"
#include "state/rocks_state_options.h"
#include "state/sorted_files.h"
#include "state/state_memory.h"
#include "state/write_back_store.h"

// A store's keys start with its number as a varint. Number 0 is the database's own:
//
//     0 'v'        the format version
//     0 'n'        the last number that a store was given
//     0 's' name   a StoreRecord
namespace weir {
namespace {

constexpr int64_t format_version = 1;
constexpr BytesView version_key("\0v", 2);
constexpr BytesView last_number_key("\0n", 2);
constexpr BytesView record_prefix("\0s", 2);

Bytes record_key(const std::string& store) {
    return concat(record_prefix, store);
}

Bytes varint_bytes(uint64_t number) {
    Bytes bytes;
    put_varint(bytes, number);
    return bytes;
}

Bytes record_bytes(const StoreRecord& record) {
    Bytes bytes;
    put_sized(bytes, record.prefix);
    put_sized(bytes, record.expired_below);
    put_sized(bytes, record.stamp);
    return bytes;
}

std::optional<StoreRecord> read_record(rocksdb::DB& database, const RocksFolder& folder,
                                       const rocksdb::ReadOptions& options,
                                       const std::string& store) {
    Bytes bytes;
    if (!read_rocks(database, folder, options, record_key(store), bytes)) {
        return std::nullopt;
    }
    ByteReader in(bytes);
    return StoreRecord{.prefix = Bytes(in.sized()),
                       .expired_below = Bytes(in.sized()),
                       .stamp = Bytes(in.sized())};
}

/// A store cannot be dropped while it is open, so it keeps its prefix for that long.
struct OpenStore {
    Bytes prefix;
    rocksdb::SequenceNumber since = 0;
};

using OpenStores = std::map<std::string, OpenStore>;

uint64_t estimate_size(rocksdb::DB& database, const RocksFolder& folder, const Bytes& prefix) {
    const Bytes end = prefix_end(prefix);
    const rocksdb::Range range(prefix, end);
    rocksdb::SizeApproximationOptions options;
    options.include_memtables = true;
    uint64_t estimate = 0;
    check_rocks(
        database.GetApproximateSizes(options, database.DefaultColumnFamily(), &range, 1, &estimate),
        folder, "read");
    if (estimate != 0) {
        return estimate;
    }
    // RocksDB overlooks what is smaller than a block.
    constexpr uint64_t most_bytes = 16'384;
    RangeCursor cursor(database, folder, {}, prefix);
    for (cursor.seek({}, {}); cursor.valid() && estimate < most_bytes; cursor.next()) {
        estimate += cursor.key().size() + cursor.value().size();
    }
    return estimate;
}

class RocksSnapshot final : public StateSnapshot {
public:
    /// The mutex guards `open`.
    RocksSnapshot(std::shared_ptr<rocksdb::DB> database, const RocksFolder& folder,
                  const OpenStores& open, std::mutex& mutex)
        : database_(std::move(database)),
          folder_(folder),
          open_(open),
          mutex_(mutex),
          snapshot_(database_.get()) {
        options_.snapshot = snapshot_.snapshot();
    }

    void keep_to_memory() override { options_.read_tier = rocksdb::kBlockCacheTier; }

    std::optional<BytesView> get(const std::string& store, BytesView key) override {
        const Bytes prefix = prefix_of(store);
        if (prefix.empty() ||
            !read_rocks(*database_, folder_, options_, concat(prefix, key), value_)) {
            return std::nullopt;
        }
        return value_;
    }

    void scan(const std::string& store, BytesView from, BytesView to,
              const EntryVisitor& visit) override {
        const Bytes prefix = prefix_of(store);
        if (prefix.empty() || (!to.empty() && from >= to)) {
            return;
        }
        RangeCursor cursor(*database_, folder_, options_, prefix);
        cursor.seek(from, to);
        while (cursor.valid() && visit(cursor.key(), cursor.value())) {
            cursor.next();
        }
    }

private:
    /// Empty for a store that does not exist.
    Bytes prefix_of(const std::string& store) {
        {
            const std::scoped_lock lock(mutex_);
            const auto found = open_.find(store);
            if (found != open_.end() &&
                found->second.since <= options_.snapshot->GetSequenceNumber()) {
                return found->second.prefix;
            }
        }
        const auto record = read_record(*database_, folder_, options_, store);
        return record ? record->prefix : Bytes();
    }

    std::shared_ptr<rocksdb::DB> database_;
    const RocksFolder& folder_;
    const OpenStores& open_;
    std::mutex& mutex_;
    rocksdb::ManagedSnapshot snapshot_;
    rocksdb::ReadOptions options_;
    Bytes value_;
};

class RocksStateDatabase final : public StateDatabase {
public:
    RocksStateDatabase(const std::string& path, const StateOptions& options)
        : memory_(options.memory_bytes),
          rocks_({.path = path,
                  .contents = "the state",
                  .remedy = "It is rebuilt from the changelogs."},
                 [this] { return rocks_state_options(memory_.rocks_bytes()); }),
          flush_(std::chrono::milliseconds(options.flush_delay_ms), [this] { flush(); }) {
        remove_unfinished_files(folder_);
        try {
            check_format();
        } catch (const StorageError&) {
            if (!rocks_.has_failed()) {
                throw;
            }
            check_format();
        }
        memory_.fit(*rocks_.get());
        flush_.note_write();  // The last run may have ended before it had removed what it dropped.
    }

    ~RocksStateDatabase() override { is_closing_ = true; }

    std::unique_ptr<CachedStore> open_store(const std::string& name) override {
        const std::scoped_lock lock(mutex_);
        check_closed(name);
        const auto database = rocks_.get();
        std::optional<StoreRecord> found = read_record(*database, folder_, {}, name);
        const StoreRecord record = found ? std::move(*found) : create_store(*database, name);
        // The store holds the database through its callback.
        auto store = std::make_unique<WriteBackStore>(
            *database, folder_, memory_.free_cache_bytes(), name, record,
            [this, database](WriteBackStore& closing) { close(closing); });
        open_[name] = {record.prefix, database->GetLatestSequenceNumber()};
        return store;
    }

    void drop_store(const std::string& name) override {
        const std::scoped_lock lock(mutex_);
        check_closed(name);
        const auto database = rocks_.get();
        if (const auto record = read_record(*database, folder_, {}, name)) {
            rocksdb::WriteBatch batch;
            check(batch.DeleteRange(record->prefix, prefix_end(record->prefix)));
            check(batch.Delete(record_key(name)));
            write(batch);
            may_have_leftovers_ = true;
            flush_.note_write();
        }
    }

    std::vector<std::string> store_names() override {
        std::vector<std::string> names;
        const auto database = rocks_.get();
        RangeCursor cursor(*database, folder_, {}, record_prefix);
        for (cursor.seek({}, {}); cursor.valid(); cursor.next()) {
            names.emplace_back(cursor.key());
        }
        return names;
    }

    std::unique_ptr<BulkLoad> load(const std::string& name) override {
        auto database = rocks_.get();
        const auto record = read_record(*database, folder_, {}, name);
        if (!record) {
            throw StorageError(concat("the store ", name, " does not exist"));
        }
        const size_t memory = std::min(size_t{128} << 20U, memory_share(MemoryUse::Dirty) / 4);
        return make_bulk_load(std::move(database), folder_, record->prefix, memory);
    }

    uint64_t size_of(const std::string& name_prefix) override {
        std::vector<Bytes> prefixes;
        {
            const std::scoped_lock lock(mutex_);
            for (auto store = open_.lower_bound(name_prefix);
                 store != open_.end() && store->first.starts_with(name_prefix); ++store) {
                prefixes.push_back(store->second.prefix);
            }
        }
        uint64_t bytes = 0;
        if (const auto database = rocks_.get_if_sound()) {
            for (const Bytes& prefix : prefixes) {
                bytes += estimate_size(*database, folder_, prefix);
            }
        }
        return bytes;
    }

    void commit(std::span<const StoreCommit> stores) override {
        if (stores.empty()) {
            return;
        }
        std::vector<WriteBackStore*> committed;
        committed.reserve(stores.size());
        size_t bytes = 0;
        for (const StoreCommit& commit : stores) {
            committed.push_back(&dynamic_cast<WriteBackStore&>(*commit.store));
            bytes += committed.back()->commit(commit.stamp, commit.may_wait);
        }
        write_due(committed, bytes);
    }

    std::unique_ptr<StateSnapshot> snapshot() override {
        return std::make_unique<RocksSnapshot>(rocks_.get(), folder_, open_, mutex_);
    }

    bool has_failed() const override { return rocks_.has_failed(); }

private:
    void check(const rocksdb::Status& status) const { check_rocks(status, folder_, "write"); }

    void write_due(std::span<WriteBackStore* const> stores, size_t bytes) {
        if (suits_a_file(stores, bytes)) {
            write_as_file({stores.begin(), stores.end()});
        } else {
            write_as_batch(stores, bytes);
        }
        std::ranges::for_each(stores, &WriteBackStore::finish_write);
    }

    bool suits_a_file(std::span<WriteBackStore* const> stores, size_t bytes) {
        // Below this, a file of its own costs more than it saves.
        constexpr size_t fewest_bytes = 8 * megabyte;
        if (bytes < std::max(fewest_bytes, memtable_bytes(memory_.rocks_bytes()) / 2) ||
            !std::ranges::all_of(stores, &WriteBackStore::is_due_sorted)) {
            return false;
        }
        // While compaction is behind, a file would wait for it long before a batch does.
        const auto database = rocks_.get();
        std::string newest_files;
        return database->GetProperty(rocksdb::DB::Properties::kNumFilesAtLevelPrefix + "0",
                                     &newest_files) &&
               std::stoi(newest_files) <= database->GetOptions().level0_file_num_compaction_trigger;
    }

    void write_as_batch(std::span<WriteBackStore* const> stores, size_t bytes) {
        // Growing by doubling would hold three times as much.
        rocksdb::WriteBatch batch(bytes);
        for (WriteBackStore* store : stores) {
            if (const auto record = store->due_record()) {
                store->add_due(batch);
                check(batch.Put(record_key(store->name()), record_bytes(*record)));
            }
        }
        if (batch.Count() != 0) {
            write(batch);
            memory_.note_write(*rocks_.get(), batch.GetDataSize());
        }
    }

    // The records in it replace older ones, so RocksDB hides the file from earlier snapshots.
    void write_as_file(std::vector<const WriteBackStore*> stores) {
        const auto database = rocks_.get();
        SortedFiles file(*database, folder_, SortedFiles::Use::Commit);
        std::ranges::sort(stores, {}, &WriteBackStore::name);
        for (const WriteBackStore* store : stores) {
            if (const auto record = store->due_record()) {
                file.add(record_prefix, store->name(), record_bytes(*record));
            }
        }
        std::ranges::sort(stores, {}, &WriteBackStore::prefix);
        for (const WriteBackStore* store : stores) {
            store->add_due(file);
        }
        file.ingest();
        memory_.fit(*database);
    }

    void close(WriteBackStore& store) {
        try {
            if (!rocks_.has_failed()) {
                write_due(std::array{&store}, store.release_all());
            }
        } catch (const StorageError& error) {
            logging::warn("the store ", store.name(),
                          " will replay its last commits: ", error.what());
        }
        const std::scoped_lock lock(mutex_);
        open_.erase(store.name());
    }

    void check_closed(const std::string& name) const {
        if (open_.contains(name)) {
            throw StorageError(concat("the store ", name, " is still open"));
        }
    }

    void check_format() {
        const auto database = rocks_.get();
        if (const auto version = read_number(*database, version_key)) {
            check_format_version(concat("the state in ", folder_.path),
                                 static_cast<int64_t>(*version), format_version);
        } else if (!is_empty(*database)) {
            throw StorageError(concat(folder_.path,
                                      " holds a database that is not weir's state. Point ",
                                      "ksql.streams.state.dir at another folder."));
        }
    }

    bool is_empty(rocksdb::DB& database) const {
        const std::unique_ptr<rocksdb::Iterator> keys(database.NewIterator({}));
        keys->SeekToFirst();
        check_rocks(keys->status(), folder_, "read");
        return !keys->Valid();
    }

    std::optional<uint64_t> read_number(rocksdb::DB& database, BytesView key) const {
        Bytes bytes;
        if (!read_rocks(database, folder_, {}, key, bytes)) {
            return std::nullopt;
        }
        return ByteReader(bytes).varint();
    }

    StoreRecord create_store(rocksdb::DB& database, const std::string& name) {
        StoreRecord record{
            .prefix = varint_bytes(read_number(database, last_number_key).value_or(0) + 1)};
        rocksdb::WriteBatch batch;
        check(batch.Put(version_key, varint_bytes(format_version)));
        check(batch.Put(last_number_key, record.prefix));
        check(batch.Put(record_key(name), record_bytes(record)));
        write(batch);
        return record;
    }

    // The changelog is the write-ahead log. With one column family, memtables reach the disk in
    // order and hold whole batches, so a crash leaves the state as some commit left it.
    void write(rocksdb::WriteBatch& batch) {
        stop_rocks_counting();
        rocksdb::WriteOptions options;
        options.disableWAL = true;
        check(rocks_.get()->Write(options, &batch));
        flush_.note_write();
    }

    std::vector<Bytes> store_prefixes(rocksdb::DB& database) const {
        std::vector<Bytes> prefixes;
        RangeCursor cursor(database, folder_, {}, record_prefix);
        for (cursor.seek({}, {}); cursor.valid(); cursor.next()) {
            prefixes.emplace_back(ByteReader(cursor.value()).sized());
        }
        return prefixes;
    }

    void flush() {
        try {
            if (const auto database = rocks_.get_if_sound()) {
                const bool tidies = may_have_leftovers_.exchange(false);
                check(database->Flush({}));
                memory_.fit(*database);
                if (tidies) {
                    compact_between(*database, folder_, store_prefixes(*database), is_closing_);
                }
            }
        } catch (const StorageError& error) {
            logging::error(error.what());
        }
    }

    StateMemory memory_;
    DisposableRocks rocks_;
    const RocksFolder& folder_ = rocks_.folder();
    std::mutex mutex_;
    OpenStores open_;
    std::atomic<bool> may_have_leftovers_ = true;
    std::atomic<bool> is_closing_ = false;
    DelayedFlush flush_;
};

}  // namespace

std::unique_ptr<StateDatabase> open_state_database(const std::string& path,
                                                   const StateOptions& options) {
    return std::make_unique<RocksStateDatabase>(path, options);
}

}  // namespace weir
