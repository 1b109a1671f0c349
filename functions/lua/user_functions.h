#pragma once

#include <memory>

#include "functions/function.h"
#include "functions/routine.h"

// The functions and aggregates that users write in Lua. Each instance has its own sandbox.
namespace weir::lua {

std::unique_ptr<ScalarFunction> make_scalar(std::shared_ptr<const Routine> routine,
                                            const Settings& settings);
std::unique_ptr<AggregateFunction> make_aggregate(std::shared_ptr<const Routine> routine,
                                                  const Settings& settings);

/// Throws ScriptError unless the body compiles. None of it runs.
void check_syntax(const Routine& routine, const Settings& settings);

/// Runs an aggregate's body and its `init`, and gives whether it defines `remove`. Throws
/// ScriptError if they fail, or a function is missing.
bool check_aggregate(const Routine& routine, const Settings& settings);

}  // namespace weir::lua
