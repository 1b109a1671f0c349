#include "server/assert_topic.h"

#include <algorithm>

#include "core/text.h"
#include "core/value_text.h"
#include "server/settings.h"

namespace weir {
namespace {

/// How the topic differs from the assertion, or nothing.
std::string difference(const ast::AssertTopic& assertion, const std::optional<TopicInfo>& topic) {
    if (topic.has_value() != assertion.exists) {
        return concat("the topic ", assertion.topic.text, topic ? " exists." : " does not exist.");
    }
    if (!topic) {
        return {};
    }
    for (const ast::Property& property : assertion.properties) {
        const std::string& name = property.name.text;
        if (name != "PARTITIONS" && name != "REPLICAS") {
            throw rest::StatementError(
                rest::ErrorCode::AssertionFailed,
                concat("ASSERT TOPIC checks PARTITIONS and REPLICAS, and not ", name, "."));
        }
        const int32_t actual = name == "PARTITIONS" ? topic->partitions : topic->replicas;
        if (parse_integer(property.value.text) != actual) {
            return concat("the topic ", topic->name, " has ", name, "=", actual, ", not ",
                          property.value.text, ".");
        }
    }
    return {};
}

}  // namespace

rest::TopicAssertion assert_topic(Node& node, const ast::AssertTopic& assertion,
                                  const Settings& settings) {
    constexpr int64_t poll_millis = 50;
    const int64_t timeout = assertion.timeout ? assertion.timeout->millis
                                              : settings.number(setting::assert_topic_timeout);
    const int64_t deadline = system_clock().now() + timeout;
    Doorbell timer;
    while (true) {
        const std::string fault =
            difference(assertion, node.broker.find_topic(assertion.topic.text));
        if (fault.empty()) {
            return {assertion.topic.text, assertion.exists};
        }
        const int64_t left = deadline - system_clock().now();
        if (left <= 0) {
            throw rest::StatementError(rest::ErrorCode::AssertionFailed, fault);
        }
        timer.wait(node.stopping, std::chrono::milliseconds(std::min(left, poll_millis)));
        if (node.stopping.stop_requested()) {
            throw Unavailable("the server is stopping.");
        }
    }
}

}  // namespace weir
