#pragma once

#include <functional>
#include <memory>
#include <string>

#include "broker/read_range.h"
#include "runtime/checkpoint.h"
#include "runtime/operator.h"
#include "state/state_database.h"

namespace weir {

/// A store and its changelog partition. A changelog record has the store's key, and as its value a
/// format version and the store's value, or nothing for an erased key.
class LoggedStore {
public:
    /// How long the changelog keeps a tombstone. Local state that is older may have missed one.
    static constexpr int64_t tombstone_retention_ms = 86'400'000;

    struct Replay {
        RangeReader& reader;
        /// Gets the count of each batch and the offset after it, and returns false to give up.
        std::function<bool(size_t records, Offset next)> on_progress;
        std::stop_token stop;
    };

    /// `checkpoint` is the task's, which this store keeps up to date.
    LoggedStore(StateDatabase& database, const Clock& clock, std::string name, StoreKind kind,
                TopicPartition changelog, StoreCheckpoint& checkpoint);

    CachedStore& store() { return *store_; }

    /// Local state is that of the checkpoint.
    bool is_current() const { return stamp_.commits == checkpoint_.commits; }
    Offset replay_from() const { return stamp_.replay_from; }

    /// Returns the changelog's end, and drops local state that a replay to there would not bring up
    /// to the checkpoint. Throws StorageError if the changelog has lost records.
    Offset survey(Broker& broker);
    /// Drops local state from which a changelog with these bounds cannot be replayed.
    void discard_unless_within(Offset start, Offset end);
    /// Applies the changelog from where local state ends. False if it gave up.
    bool replay(Offset end, const Replay& how);
    /// Call it after a replay to the end that `survey` gave.
    void mark_current();

    /// Writes the uncommitted changes to the changelog. True if there were any.
    bool log_changes(Writer& writer);

    /// What to write to RocksDB once the broker has committed them.
    StoreCommit commit(const Offsets& written);

private:
    /// Kept with the local data.
    struct Stamp {
        int64_t commits = 0;
        Offset replay_from{};
        int64_t written_at = 0;

        Bytes save() const;
        static Stamp load(BytesView saved);
    };

    void discard(Offset start);
    std::optional<BytesView> value_of(const Record& record) const;
    bool replay_through_cache(Offset end, const Replay& how);
    bool replay_in_bulk(Offset end, const Replay& how);
    void write_locally();
    void mark_segments(int64_t highest);

    StateDatabase& database_;
    const Clock& clock_;
    std::string name_;
    StoreKind kind_;
    TopicPartition changelog_;
    StoreCheckpoint& checkpoint_;
    std::unique_ptr<CachedStore> store_;
    Stamp stamp_;
};

}  // namespace weir
