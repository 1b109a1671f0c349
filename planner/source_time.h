#pragma once

#include "planner/plan.h"

namespace weir {

/// Of all the sources whose rows bring their time to the step: the longest delay, and the longest
/// idle timeout if each of them has one.
plan::SourceTime source_time(const plan::Step& step);

}  // namespace weir
