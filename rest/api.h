#pragma once

#include <memory>

#include "net/handler.h"
#include "rest/service.h"

namespace weir::rest {

/// ksqlDB's routes and weir's own, over a service that outlives the handler.
std::unique_ptr<net::Handler> make_api(Service& service);

}  // namespace weir::rest
