#pragma once

#include <string>

#include "broker/broker.h"

namespace weir {

/// The size to hold against `TopicLimits::record_bytes`.
size_t payload_bytes(const Record& record);

/// Why a topic with these limits would refuse the record, as the rest of a sentence that starts
/// with "the record". Empty if it fits.
std::string misfit(const Record& record, const TopicLimits& limits, int64_t now);

}  // namespace weir
