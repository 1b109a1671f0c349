#pragma once

#include <string>
#include <vector>

#include "planner/plan.h"

namespace weir {

/// The part of a plan between repartitions. It points into the plan.
struct Stage {
    /// That of the repartition that it writes, or "sink".
    std::string name;
    /// The Repartition, WriteTopic or Deliver that takes its results. Null for a SOURCE table.
    const plan::Step* output = nullptr;
    /// The last of its own steps.
    const plan::Step* top = nullptr;
    /// The step that reads the Repartition that it writes.
    const plan::Step* reader = nullptr;
    /// ReadTopics, and the Repartitions of other stages, from left to right.
    std::vector<const plan::Step*> inputs;
    int32_t partitions = 1;
    /// Whether a later stage looks at the previous rows of its results.
    bool needs_previous = false;

    /// Whether its tasks on one worker write the repartition as one, to combine their rows. It can
    /// then not be read task by task.
    bool shares_outbox() const {
        const plan::Aggregate* aggregate = fed_aggregate();
        return aggregate != nullptr && !aggregate->is_eager;
    }

    /// Whether an input's changes are a table's where they first meet another's.
    bool meets_as_table(const plan::Step& input) const;

    /// The aggregate that reads its repartition, if one does.
    const plan::Aggregate* fed_aggregate() const {
        return reader != nullptr ? std::get_if<plan::Aggregate>(&reader->action) : nullptr;
    }
};

/// Upstream stages come first.
std::vector<Stage> cut_into_stages(const plan::Step& root);

/// The whole plan as one stage, for a task that reads every partition.
Stage single_stage(const plan::Step& root);

/// Whether `step` looks at its inputs' previous rows, given whether its own are wanted.
bool needs_previous_rows(const plan::Step& step, bool are_wanted);

/// Of a ReadTopic or a Repartition.
int32_t partitions_of(const plan::Step& input);
std::string name_of(const plan::Step& input);

}  // namespace weir
