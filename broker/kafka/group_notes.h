#pragma once

#include <optional>
#include <string>
#include <vector>

#include "broker/kafka/cluster.h"

// What a member asks of its group's coordinator, beside what librdkafka does for it. Each is one
// brief attempt.
namespace weir::kafka {

/// The instance ids of the group's members. None while it rebalances, or does not answer.
std::optional<std::vector<std::string>> stable_members(Cluster& cluster, rd_kafka_t* client,
                                                       const std::string& group);

/// The text that goes with the group's offset in a partition. None if there is no answer.
std::optional<std::string> read_note(rd_kafka_t* client, const TopicPartition& where);

/// Replaces that text, if the client is still a member of the generation that it was. The outcome
/// comes to the queue as an event, unless this returns false.
bool write_note(rd_kafka_t* client, const TopicPartition& where, const std::string& note,
                rd_kafka_queue_t* queue);

}  // namespace weir::kafka
