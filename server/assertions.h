#pragma once

#include "rest/entity.h"
#include "server/node.h"

namespace weir {

/// Each waits until the assertion holds, and throws StatementError if it does not within its
/// timeout.
rest::TopicAssertion assert_topic(Node& node, const ast::AssertTopic& assertion,
                                  const Settings& settings);
rest::SchemaAssertion assert_schema(Node& node, const ast::AssertSchema& assertion,
                                    const Settings& settings);

}  // namespace weir
