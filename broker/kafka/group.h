#pragma once

#include "broker/kafka/cluster.h"

namespace weir::kafka {

struct GroupFence final : Fence {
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
