#pragma once

#include <memory>

#include "planner/plan.h"
#include "runtime/operator.h"
#include "runtime/watermark.h"

// The operators that put rows into windows. Sessions need none: their aggregate does it.
namespace weir {

/// Whether its rows may cross a repartition as slices: see `Change`.
inline bool can_be_sliced(const plan::Window& window) {
    return window.kind == plan::WindowKind::Hopping && window.time_zone.empty();
}

/// For a windowed GroupBy, behind its TimeKeeper. Null if the Aggregate does it all.
std::unique_ptr<Operator> make_window_assigner(const plan::GroupBy& group_by, TaskContext& task,
                                               Operator& next, bool makes_slices = false);

/// What stands directly before an Aggregate whose GroupBy may have deferred its windows or made
/// slices, or else null.
std::unique_ptr<Operator> make_deferred_assigner(const plan::Step& aggregate, TaskContext& task,
                                                 const Watermark* watermark, Operator& next);

std::unique_ptr<Operator> make_sliding_assigner(const plan::Step& aggregate, TaskContext& task,
                                                const Watermark* watermark, Operator& next);

/// For a StoreTable with a window retention. `watermark` is that of the GroupBy above it.
std::unique_ptr<Operator> make_window_store(const plan::Step& step, TaskContext& task,
                                            const Watermark& watermark, Operator& next);

}  // namespace weir
