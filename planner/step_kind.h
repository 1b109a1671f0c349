#pragma once

#include <variant>

#include "planner/plan.h"

namespace weir {

/// Whether it is one of these kinds of step.
template <typename... Kinds>
bool is(const decltype(plan::Step::action)& action) {
    return (std::holds_alternative<Kinds>(action) || ...);
}

template <typename... Kinds>
bool is(const plan::Step& step) {
    return is<Kinds...>(step.action);
}

}  // namespace weir
