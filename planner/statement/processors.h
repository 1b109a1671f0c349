#pragma once

#include <memory>

#include "planner/planner.h"

namespace weir::planning {

/// Checks a declared processor, and gives its variables their ids: those of `old`, the processor
/// that it replaces, if there is one. Throws SqlError if the state could not be kept.
void complete_processor(Routine& processor, const Routine* old, const ast::CreateRoutine& create,
                        const Settings& settings);

/// Throws SqlError, with the nearest name, if there is no such processor.
std::shared_ptr<const Routine> resolve_processor(const Catalog& catalog, const ast::Name& name);

}  // namespace weir::planning
