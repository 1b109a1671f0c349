#pragma once

#include <memory>

#include "planner/plan.h"
#include "runtime/operator.h"
#include "runtime/watermark.h"

namespace weir {

/// The operator of a Process step. `push` takes the stream, whose changes carry their watermark,
/// and `push_right` the table of its initial state.
class ProcessOperator : public Join {
public:
    /// That of the stream. Call it before any other.
    virtual void follow(const Watermark* watermark) = 0;
};

std::unique_ptr<ProcessOperator> make_process(const plan::Step& step, TaskContext& task,
                                              Operator& next);

}  // namespace weir
