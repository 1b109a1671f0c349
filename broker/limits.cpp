#include "broker/limits.h"

#include "core/text.h"

namespace weir {

void check_limits(const Record& record, const TopicLimits& limits, int64_t now) {
    size_t size = record.key.value_or("").size() + record.value.value_or("").size();
    for (const Header& header : record.headers) {
        size += header.key.size() + header.value.value_or("").size();
    }
    if (size > limits.record_bytes) {
        throw DataError(concat("the record has ", size, " bytes, and the topic takes at most ",
                               limits.record_bytes, " (max.message.bytes)"));
    }
    if (record.timestamp - now > limits.millis_ahead) {
        throw DataError(concat("the timestamp ", record.timestamp, " is more than ",
                               limits.millis_ahead, " ms ahead of the clock, which the topic ",
                               "refuses (message.timestamp.after.max.ms)"));
    }
    if (now - record.timestamp > limits.millis_behind) {
        throw DataError(concat("the timestamp ", record.timestamp, " is more than ",
                               limits.millis_behind, " ms behind the clock, which the topic ",
                               "refuses (message.timestamp.before.max.ms)"));
    }
}

}  // namespace weir
