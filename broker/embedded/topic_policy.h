#pragma once

#include <optional>

#include "broker/broker.h"

namespace weir::embedded {

/// The topic settings that the embedded log acts on.
struct TopicPolicy {
    /// Throws Error for a value that Kafka would refuse too.
    explicit TopicPolicy(const TopicSpec& spec);

    bool compact = false;
    /// Counted from when a record was appended. None: for ever.
    std::optional<int64_t> retention_ms;
    int64_t tombstone_retention_ms = 0;
    /// Compaction spares this much at a partition's end, as Kafka spares its active segment.
    int64_t segment_bytes = 0;
    size_t record_bytes = 0;
};

}  // namespace weir::embedded
