#pragma once

#include "rest/entity.h"
#include "server/node.h"

namespace weir {

/// Waits until the assertion holds. Throws StatementError if it does not within its timeout.
rest::TopicAssertion assert_topic(Node& node, const ast::AssertTopic& assertion,
                                  const Settings& settings);

}  // namespace weir
