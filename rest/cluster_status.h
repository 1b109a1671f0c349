#pragma once

#include <span>
#include <string>

#include "rest/service.h"

namespace weir::rest {

/// The reply of /clusterStatus.
std::string cluster_status_json(std::span<const HostStatus> hosts);

}  // namespace weir::rest
