#pragma once

#include "planner/planner.h"

namespace weir::planning {

/// Gives each LATE ROWS INTO of the plan its topic. A stream that does not exist yet joins the
/// command's catalog, and one that does must have the rows' columns. Errors point at `span`.
void define_late_streams(plan::Step& root, PersistentQuery& query, Command& command, Span span,
                         const PlanContext& context);

}  // namespace weir::planning
