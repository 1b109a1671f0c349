#pragma once

#include <array>
#include <memory>

#include "planner/plan.h"
#include "runtime/operator.h"
#include "runtime/watermark.h"

// Each takes its step, for the action and the shapes, and the operator that gets its results. A
// result keeps the `headers`, `watermark` and `lane` of the change that caused it. In a push or
// pull query one task sees every partition, and the Repartitions between these steps are left out.
namespace weir {

/// `upstream` has the watermark of each side that comes straight from a repartition.
std::unique_ptr<Join> make_stream_join(const plan::Step& step, TaskContext& task, Operator& next,
                                       std::array<const Watermark*, 2> upstream = {});
std::unique_ptr<Join> make_lookup_join(const plan::Step& step, TaskContext& task, Operator& next);
std::unique_ptr<Join> make_table_join(const plan::Step& step, TaskContext& task, Operator& next);

std::unique_ptr<Operator> make_index_rows(const plan::Step& step, TaskContext& task,
                                          Operator& next);
std::unique_ptr<Join> make_index_join(const plan::Step& step, TaskContext& task, Operator& next);
std::unique_ptr<Operator> make_reconcile(const plan::Step& step, TaskContext& task, Operator& next);

std::unique_ptr<Operator> make_foreign_key_subscribe(const plan::Step& step, TaskContext& task,
                                                     Operator& next);
std::unique_ptr<Join> make_foreign_key_join(const plan::Step& step, TaskContext& task,
                                            Operator& next);
std::unique_ptr<Operator> make_foreign_key_resolve(const plan::Step& step, TaskContext& task,
                                                   Operator& next);

}  // namespace weir
