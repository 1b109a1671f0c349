#pragma once

#include "broker/broker.h"
#include "core/clock.h"

namespace weir::embedded {

std::unique_ptr<Broker> open(const std::string& folder, const Clock& clock);

}  // namespace weir::embedded
