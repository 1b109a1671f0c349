#pragma once

#include "planner/query/select.h"

namespace weir::planning {

/// PROCESS(processor, stream PARTITION BY ... INITIAL STATE table).
Relation plan_process(const ast::Relation& named, const QueryContext& context);

/// STATE(name): a row for each key of the processor that feeds that stream or table.
Relation plan_processor_state(const ast::Relation& named, const QueryContext& context);

/// Makes a processor's stream, which may be filtered and projected, the table of each key's latest
/// row. Any other relation stays as it is.
void keep_latest_of_processor(Relation& relation);

}  // namespace weir::planning
