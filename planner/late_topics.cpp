#include "planner/late_topics.h"

namespace weir {

std::vector<std::string> late_topics(const plan::Step& root) {
    std::vector<std::string> topics;
    const auto* aggregate = std::get_if<plan::Aggregate>(&root.action);
    if (aggregate != nullptr && aggregate->late_rows) {
        topics.push_back(aggregate->late_rows->topic.name);
    }
    for (const plan::Step& input : root.inputs) {
        const std::vector<std::string> below = late_topics(input);
        topics.insert(topics.end(), below.begin(), below.end());
    }
    return topics;
}

}  // namespace weir
