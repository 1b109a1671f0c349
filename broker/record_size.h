#pragma once

#include "broker/record.h"

namespace weir {

/// The size to hold against `TopicLimits::record_bytes`.
inline size_t payload_bytes(const Record& record) {
    constexpr size_t header_framing = 6;
    size_t size = record.key.value_or("").size() + record.value.value_or("").size();
    for (const Header& header : record.headers) {
        size += header_framing + header.key.size() + header.value.value_or("").size();
    }
    return size;
}

}  // namespace weir
