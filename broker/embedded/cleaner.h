#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "broker/embedded/log.h"

namespace weir::embedded {

/// Applies retention and compaction on a thread that sleeps until there is work.
class Cleaner {
public:
    Cleaner(Log& log, const Clock& clock);

    /// Any thread calls it after it has appended.
    void appended(const std::shared_ptr<const Topic>& topic, Partition partition);

private:
    struct Job {
        std::shared_ptr<const Topic> topic;
        int64_t due = 0;
    };

    void schedule(const std::shared_ptr<const Topic>& topic, Partition partition, int64_t due);
    void run(const std::stop_token& stop);
    /// Returns when the partition is due again, if ever.
    std::optional<int64_t> clean(PartitionId id, const TopicPolicy& policy,
                                 const std::stop_token& stop);
    std::optional<int64_t> expire(PartitionId id, int64_t retention_ms);

    Log& log_;
    const Clock& clock_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    bool look_again_ = false;
    std::map<PartitionId, Job> jobs_;
    std::jthread thread_;
};

}  // namespace weir::embedded
