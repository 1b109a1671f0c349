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

    struct Restorer {
        Broker& broker;
        RangeReader& reader;
        /// Gets the count of each batch, and returns false to give up.
        std::function<bool(size_t records)> on_progress;
    };

    /// `checkpoint` is the task's, which this store keeps up to date.
    LoggedStore(StateDatabase& database, const Clock& clock, std::string name, StoreKind kind,
                TopicPartition changelog, StoreCheckpoint& checkpoint);

    CachedStore& store() { return *store_; }

    /// Brings local state up to the checkpoint, from the changelog's tail if it can. False if it
    /// gave up.
    bool restore(const Restorer& restorer);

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

    void apply(const Record& record);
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
