#pragma once

#include "broker/broker.h"

namespace weir {

/// Throws DataError for a record that a topic with these limits would refuse.
void check_limits(const Record& record, const TopicLimits& limits, int64_t now);

}  // namespace weir
