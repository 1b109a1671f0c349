#pragma once

#include <array>

#include "broker/kafka/rdkafka.h"

namespace weir::kafka {

/// For an admin request that goes to a group's coordinator. librdkafka aborts the process if one
/// has timed out and the coordinator then comes back (its issue 4605). So it gets the longest
/// timeout there is, and the caller gives up by leaving its queue.
inline void outlast_outages(rd_kafka_AdminOptions_t* options) {
    constexpr int longest_ms = 3'600'000;
    std::array<char, 128> ignored{};
    rd_kafka_AdminOptions_set_request_timeout(options, longest_ms, ignored.data(), ignored.size());
}

}  // namespace weir::kafka
