#pragma once

#include <string>

#include "server/node.h"

namespace weir {

/// The body of /metrics: the queries on this server, and the server's memory.
std::string metrics_page(Node& node);

}  // namespace weir
