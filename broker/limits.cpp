#include "broker/limits.h"

#include "core/text.h"

namespace weir {

size_t payload_bytes(const Record& record) {
    constexpr size_t header_framing = 6;
    size_t size = record.key.value_or("").size() + record.value.value_or("").size();
    for (const Header& header : record.headers) {
        size += header_framing + header.key.size() + header.value.value_or("").size();
    }
    return size;
}

std::string misfit(const Record& record, const TopicLimits& limits, int64_t now) {
    if (payload_bytes(record) > limits.record_bytes) {
        return concat("has ", payload_bytes(record), " bytes, and the topic takes at most ",
                      limits.record_bytes, " (max.message.bytes)");
    }
    if (record.timestamp < 0) {
        return concat("has the negative timestamp ", record.timestamp);
    }
    if (record.timestamp - now > limits.millis_ahead) {
        return concat("has the timestamp ", record.timestamp,
                      ", and the topic takes none more than ", limits.millis_ahead,
                      " ms ahead of the clock (message.timestamp.after.max.ms)");
    }
    if (now - record.timestamp > limits.millis_behind) {
        return concat("has the timestamp ", record.timestamp,
                      ", and the topic takes none more than ", limits.millis_behind,
                      " ms behind the clock (message.timestamp.before.max.ms)");
    }
    return {};
}

}  // namespace weir
