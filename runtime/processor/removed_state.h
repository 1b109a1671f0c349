#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "planner/plan.h"
#include "runtime/operator.h"

namespace weir::processor {

/// Erases the state of the variables that CREATE OR REPLACE PROCESSOR has removed. Nothing reads
/// it any more, so the task's rows need not wait for that.
class RemovedState {
public:
    RemovedState(const plan::Process& process, StateStore& store, TaskContext& task);

    /// Does a bounded part of what is left.
    void sweep();

private:
    StateStore& store_;
    TaskContext& task_;
    size_t key_width_;
    std::vector<uint64_t> ids_;
    /// How many removed variables are known to have left the store.
    Bytes& note_;
    /// None: nothing is left to do.
    std::optional<Bytes> cursor_;
};

}  // namespace weir::processor
