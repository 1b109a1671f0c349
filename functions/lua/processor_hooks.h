#pragma once

#include "core/settings.h"
#include "functions/routine.h"

namespace weir::lua {

/// Runs a processor's body, and none of its functions. Throws DataError if that fails, or if a
/// function is missing that it needs.
void check_processor(const Routine& processor, const Settings& settings);

}  // namespace weir::lua
