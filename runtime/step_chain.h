#pragma once

#include <memory>
#include <vector>

#include "runtime/operators.h"

namespace weir {

/// Operators that keep no state, each pushing to the one that was added before it.
class StepChain {
public:
    explicit StepChain(Operator& last) : first_(&last) {}

    Operator& first() const { return *first_; }

    /// Adds the Filters and Projects from `top` down, and returns the step below them.
    const plan::Step& add_steps(const plan::Step& top, TaskContext& context) {
        for (const plan::Step* step = &top;; step = &step->inputs.front()) {
            const bool filters = std::holds_alternative<plan::Filter>(step->action);
            if (!filters && !std::holds_alternative<plan::Project>(step->action)) {
                return *step;
            }
            first_ =
                owned_.emplace_back((filters ? make_filter : make_project)(*step, context, *first_))
                    .get();
        }
    }

private:
    Operator* first_;
    std::vector<std::unique_ptr<Operator>> owned_;
};

}  // namespace weir
