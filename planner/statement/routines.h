#pragma once

#include <string_view>
#include <vector>

#include "planner/planner.h"

// What CREATE FUNCTION, AGGREGATE and PROCESSOR have in common. Their statement first declares the
// routine, then makes the checks of its kind, and then defines it.
namespace weir::planning {

/// Resolves the types, of the state too. Checks the name, that the body compiles, and that a
/// routine with that name may be replaced and is of the same kind.
Routine declare_routine(const ast::CreateRoutine& create, const ast::Statement& whole,
                        const PlanContext& context);

/// Throws an error of the sandbox's again as a SqlError, at its line of the statement.
[[noreturn]] void refuse_body(const Error& error, const ast::CreateRoutine& create);

/// Puts it into the catalog, and into the plans of the queries that use the one that it replaces.
Command define_routine(Routine routine, const Catalog& catalog);

/// The queries whose plans use the routine with that name.
std::vector<const PersistentQuery*> users_of(const Catalog& catalog, std::string_view routine);

}  // namespace weir::planning
