#pragma once

#include <memory>
#include <vector>

#include "functions/routine.h"
#include "planner/expression_binder.h"

// Calls of the user's own functions and aggregates.
namespace weir {

/// The routine that a call names, or null. It comes before a built-in function, so that a new one
/// of those changes no stored statement.
std::shared_ptr<const Routine> find_routine(const ast::Call& call, const BindContext& context);

FunctionKind kind_of(const Routine& routine);

/// `arguments` are the call's, bound. Converts them to the parameters' types, or throws SqlError.
plan::Expr call_routine(std::shared_ptr<const Routine> routine, const ast::Call& call,
                        std::vector<plan::Expr> arguments, Span span);

}  // namespace weir
