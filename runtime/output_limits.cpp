#include "runtime/output_limits.h"

#include "core/text.h"
#include "planner/late_topics.h"
#include "runtime/query.h"

namespace weir {

OutputLimits find_output_limits(Broker& broker, const Query& query) {
    OutputLimits limits;
    if (const plan::Step* sink = query.stages().back().output) {
        limits.sink = broker.limits(query.topic_of(*sink));
    }
    // They are all created alike.
    if (const std::vector<TopicSpec> internal = query.internal_topics(); !internal.empty()) {
        const size_t bytes = broker.limits(internal.front().name).record_bytes;
        limits.internal_bytes = bytes - (bytes / 16);
    }
    if (const std::string name = query.error_policy().dead_letter_topic; !name.empty()) {
        const auto topic = broker.find_topic(name);
        if (!topic) {
            throw Error(concat("the DEAD_LETTER_TOPIC ", name, " no longer exists"));
        }
        limits.dead_letters = broker.limits(name);
        limits.dead_letter_partitions = topic->partitions;
    }
    for (const std::string& topic : late_topics(*query.spec().root)) {
        limits.late[topic] = broker.limits(topic);
    }
    return limits;
}

}  // namespace weir
