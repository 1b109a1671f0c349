#pragma once

#include <string>
#include <vector>

#include "planner/plan.h"

namespace weir {

/// The topics of the streams that a plan's LATE ROWS go into.
std::vector<std::string> late_topics(const plan::Step& root);

}  // namespace weir
