#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/node.h"

// Takes a service apart for good, as /ksql/terminate asks.
namespace weir {

/// The topics of the streams and tables that were created AS SELECT, where a pattern matches the
/// whole name. Throws Error for a pattern that is no regular expression.
std::vector<std::string> chosen_sink_topics(const Catalog& catalog,
                                            const std::vector<std::string>& patterns);

/// Ends the node, and removes its state. The one server that `erases_topics` also removes the
/// service's internal topics and groups. No request may be using the node.
void erase_service(std::unique_ptr<Node> node, bool erases_topics);

}  // namespace weir
