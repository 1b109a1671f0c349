#pragma once

#include <chrono>
#include <memory>

#include "net/handler.h"
#include "rest/service.h"

namespace weir::rest {

/// ksqlDB's routes and weir's own, over a service that outlives the handler. A query whose client
/// does not read is paused, and after `longest_pause` it ends with an error.
std::unique_ptr<net::Handler> make_api(
    Service& service, std::chrono::milliseconds longest_pause = std::chrono::minutes(5));

}  // namespace weir::rest
