#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "broker/broker.h"
#include "core/clock.h"
#include "rest/service.h"

namespace weir {

/// A topic that exists, and what it accepts.
struct WriteTarget {
    TopicInfo topic;
    TopicLimits limits;
};

/// Writes records outside any query, through a few producers that all requests share. Any thread
/// may call it.
class TopicWriter {
public:
    /// `clock` stamps the records that have no timestamp. Both outlive the writer.
    TopicWriter(Broker& broker, const Clock& clock) : broker_(broker), clock_(clock) {}

    /// Throws StatementError for a topic that does not exist.
    WriteTarget target(const std::string& topic);

    /// Throws Error before it writes anything if a record does not fit the topic. Returns when all
    /// are durable, with the new end of each partition written.
    Offsets write(const WriteTarget& target, std::span<const rest::TopicRecord> records);

private:
    static constexpr int max_producers = 4;
    class Loan;

    Partition choose_partition(const rest::TopicRecord& record, int32_t partitions);

    Broker& broker_;
    const Clock& clock_;
    std::atomic<uint64_t> unkeyed_bytes_ = 0;

    std::mutex mutex_;
    std::condition_variable returned_;
    int lent_ = 0;
    std::vector<std::unique_ptr<Writer>> idle_;
};

/// Throws StatementError, with the nearest name, for a topic that does not exist.
TopicInfo require_topic(Broker& broker, const std::string& topic);

std::vector<TopicPartition> partitions_of(const std::string& topic, int32_t count);

}  // namespace weir
