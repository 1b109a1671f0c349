#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "broker/broker.h"
#include "broker/embedded/log_files.h"
#include "broker/embedded/stored_batch.h"
#include "broker/embedded/topic_policy.h"
#include "core/clock.h"

namespace weir::embedded {

/// A topic of the same name, made later, has another id.
struct Topic {
    uint64_t id = 0;
    TopicSpec spec;
    TopicPolicy policy;
};

struct PartitionId {
    uint64_t topic = 0;
    Partition partition{};

    auto operator<=>(const PartitionId&) const = default;
};

struct Extent {
    Offset start{};
    Offset end{};
    /// Before this offset no key is there twice.
    Offset compacted_to{};
    /// The sizes before and after that offset, as far as compaction needs to know.
    int64_t compacted_bytes = 0;
    int64_t fresh_bytes = 0;
};

/// Told once when a partition grows or is deleted, on the thread that did it.
class Listener {
public:
    virtual ~Listener() = default;
    virtual void changed() = 0;
};

/// What one transaction adds to one partition.
struct Addition {
    std::shared_ptr<const Topic> topic;
    std::vector<BatchBody> batches;
};

/// A batch as compaction leaves it. One with no records goes away.
struct Rewrite {
    Offset last{};
    BatchHead head;
    BatchBody body;
};

/// Topics and their records. Any thread may call it, and sees only what is durable.
class Log {
public:
    using Additions = std::map<TopicPartition, Addition>;
    using BatchVisitor = std::function<bool(Offset last, BytesView stored)>;

    Log(const std::string& folder, const Clock& clock);

    bool create_topic(const TopicSpec& spec);
    void delete_topic(const std::string& name);
    /// Null if there is none.
    std::shared_ptr<const Topic> find_topic(const std::string& name) const;
    std::vector<std::shared_ptr<const Topic>> topics() const;

    /// None if the partition does not exist.
    std::optional<Extent> extent(PartitionId id) const;
    /// The same, and if the partition ends at `position`, `listener` hears when that changes.
    std::optional<Extent> watch(PartitionId id, Offset position,
                                const std::shared_ptr<Listener>& listener);
    /// Visits the batches that have offsets from `from` on and that end before `end`. It may pass
    /// over what is trimmed meanwhile, so look at the extent afterwards.
    void scan(PartitionId id, Offset from, Offset end, const BatchVisitor& visit) const;

    /// One synced write. Returns the new ends. Throws WriteRefused if a topic is gone.
    Offsets append(const Additions& additions);
    void trim(PartitionId id, Offset before);
    void rewrite(PartitionId id, std::span<const Rewrite> batches);
    /// Notes that `absorbed_bytes` of the fresh ones are now among the compacted.
    void finish_compaction(PartitionId id, Offset to, int64_t compacted_bytes,
                           int64_t absorbed_bytes);

private:
    struct LivePartition {
        Extent extent;
        std::vector<std::weak_ptr<Listener>> listeners;
    };

    void load(const std::string& folder);
    void add_topic(const std::shared_ptr<const Topic>& topic);
    void publish(const std::map<PartitionId, Extent>& extents);

    const Clock& clock_;
    LogFiles files_;
    /// Held through each change, disk writes included, and taken before `mutex_`.
    std::mutex change_mutex_;
    uint64_t next_topic_id_ = 0;
    mutable std::mutex mutex_;
    std::map<std::string, std::shared_ptr<const Topic>> topics_;
    std::map<PartitionId, LivePartition> partitions_;
};

}  // namespace weir::embedded
