#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "broker/broker.h"

namespace weir {

class Query;

/// What the topics that a query writes accept.
struct OutputLimits {
    TopicLimits sink;
    /// For a row in a changelog or a repartition, which leaves room for their framing.
    size_t internal_bytes = SIZE_MAX;
    TopicLimits dead_letters;
    int32_t dead_letter_partitions = 1;
    /// Of the LATE ROWS streams, by topic.
    std::map<std::string, TopicLimits> late;
};

/// Throws Error if one of the topics does not exist.
OutputLimits find_output_limits(Broker& broker, const Query& query);

}  // namespace weir
