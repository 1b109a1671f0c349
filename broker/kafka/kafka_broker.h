#pragma once

#include "broker/broker.h"
#include "core/settings.h"

namespace weir::kafka {

/// Connects only when there is something to do.
std::unique_ptr<Broker> open(const Settings& settings);

}  // namespace weir::kafka
