#pragma once

#include <string>

#include "rest/service.h"

namespace weir::rest {

/// The reply of /clusterStatus. `host` is "name:port".
std::string cluster_status_json(const std::string& host, const HostStatus& status);

}  // namespace weir::rest
