#pragma once

#include <memory>
#include <vector>

#include "planner/plan.h"
#include "runtime/operator.h"

namespace weir {

/// Takes the rows that are in no window. It counts them, and writes them to the stream that the
/// Aggregate names, if it names one.
class LateRows {
public:
    explicit LateRows(TaskContext& task) : task_(task) {}
    LateRows(const plan::Step& aggregate, TaskContext& task);

    /// False for a change that was on its way when a replacement of the query began to keep late
    /// rows. It lacks the source's columns, and has its window already.
    bool is_whole(const Change& change) const {
        return plan_ == nullptr || (change.combined == 0 && !change.row[plan_->marker].is_null());
    }

    /// For one of GroupBy's changes.
    void add(const Change& change, Arena& arena);
    /// Its owner calls these from its own.
    void work(Arena& arena);
    void flush(Arena& arena);

private:
    TaskContext& task_;
    const plan::LateRows* plan_ = nullptr;
    plan::Shape shape_;
    std::unique_ptr<Operator> sink_;
};

}  // namespace weir
