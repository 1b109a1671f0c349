#pragma once

#include <atomic>
#include <chrono>

#include "broker/kafka/cluster.h"

namespace weir::kafka {

struct GroupFence final : Fence {
    bool is_current() const override { return std::chrono::steady_clock::now() < lease.load(); }

    /// The coordinator does not end the member's session before this.
    std::atomic<std::chrono::steady_clock::time_point> lease;
    GroupMetadata metadata;
    std::string topic;
    std::vector<Partition> assigned;
};

/// Consumer groups, as `Broker` describes them. Any thread may call it.
class Groups {
public:
    explicit Groups(Cluster& cluster) : cluster_(cluster) {}

    std::unique_ptr<Membership> join(GroupOptions options);
    void await_transactions(const std::string& group, std::span<const TopicPartition> partitions);

private:
    Cluster& cluster_;
    std::mutex mutex_;
    /// A member's client is connected to the group's coordinator already.
    std::map<std::string, std::weak_ptr<rd_kafka_t>> members_;
};

}  // namespace weir::kafka
