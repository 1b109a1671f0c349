#pragma once

#include <algorithm>
#include <memory>

#include "planner/plan.h"
#include "runtime/operator.h"

// The operators of OVER, QUALIFY and ORDER BY.
namespace weir {

class InputProgress;
class Watermark;
struct AggregateOptions;

/// The last part of an AssignWindows, behind its TimeKeeper and its window assigner.
std::unique_ptr<Operator> make_window_bounds(const plan::Step& step, Operator& next);
std::unique_ptr<Operator> make_partition_rows(const plan::Step& step, TaskContext& task,
                                              Operator& next);
std::unique_ptr<Operator> make_running_over(const plan::Step& step, TaskContext& task,
                                            Operator& next);
/// For a RunningOver with a limit. Only one with a window needs the watermark.
std::unique_ptr<Operator> make_first_rows(const plan::Step& step, TaskContext& task, Operator& next,
                                          const Watermark* watermark);
std::unique_ptr<Operator> make_top_n(const plan::Step& step, TaskContext& task, Operator& next,
                                     const AggregateOptions& options);

/// These two hold their rows in memory, and throw Error when the budget has no room for them.
std::unique_ptr<Operator> make_sorted_over(const plan::Step& step, TaskContext& task,
                                           const InputProgress& inputs, Operator& next);
std::unique_ptr<Operator> make_sort(const plan::Step& step, TaskContext& task,
                                    const InputProgress& inputs, Operator& next);

/// Gives a change of PartitionRows its old key again, and a row of `shape`, in which the caller
/// fills in the last `results` columns. Returns the first of those.
inline Value* restore_row(Change& change, const plan::Shape& shape, size_t results, Arena& arena) {
    auto* row = static_cast<Value*>(arena.allocate(shape.row.size() * sizeof(Value)));
    const Value* input = change.row;
    change.key = input[0].is_null() ? nullptr : input[0].items().data();
    change.row = row;
    return std::copy_n(input + plan::PartitionRows::own_columns, shape.row.size() - results, row);
}

/// The lowest end of a window that its retention still keeps at `time`.
inline int64_t retained_ends(const plan::Window& window, int64_t time) {
    return window.retention ? add_time(time, 1 + window.size - *window.retention) : no_time;
}

/// The partition of the record that caused the change, or 0 if that is not known.
inline int32_t source_partition(const Change& change) {
    return change.source != nullptr ? number(change.source->from->partition) : 0;
}

}  // namespace weir
