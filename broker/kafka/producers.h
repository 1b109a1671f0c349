#pragma once

#include <atomic>

#include "broker/kafka/admin.h"

namespace weir::kafka {

/// Makes writers, and holds what they have learnt about topics. Any thread may call it.
class Producers {
public:
    Producers(Cluster& cluster, Admin& admin);

    std::unique_ptr<Writer> make_writer(const WriterOptions& options);
    TopicLimits limits(const std::string& topic);
    /// Makes writers look their topics up again.
    void forget_topics() { ++topic_epoch_; }

private:
    class KafkaWriter;

    Cluster& cluster_;
    Admin& admin_;
    size_t request_bytes_;
    /// librdkafka does not split a batch that is too large for its topic, so this shrinks to the
    /// limit of each topic that has refused one.
    std::atomic<size_t> batch_bytes_;
    std::atomic<uint64_t> topic_epoch_ = 0;
};

}  // namespace weir::kafka
