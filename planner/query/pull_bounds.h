#pragma once

#include <optional>

#include "core/error.h"
#include "core/settings.h"
#include "planner/plan.h"

namespace weir::planning {

/// Narrows a pull query's read to the keys and windows that its condition can pass. Throws SqlError
/// at `span` if what remains is a scan that the settings forbid.
void bound_read(plan::ReadState& read, const plan::Shape& shape,
                const std::optional<plan::Expr>& condition, Span span, const Settings& settings);

}  // namespace weir::planning
