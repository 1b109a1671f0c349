#include "runtime/stage.h"

#include <algorithm>

#include "planner/step_kind.h"

namespace weir {
namespace {

Stage stage_below(const plan::Step& root) {
    const bool is_output = is<plan::Repartition, plan::WriteTopic, plan::Deliver>(root);
    return {.name = is<plan::Repartition>(root) ? name_of(root) : "sink",
            .output = is_output ? &root : nullptr,
            .top = is_output ? &root.inputs.front() : &root};
}

/// With no `upstream` to collect stages in, repartitions are passed over.
void find_inputs(Stage& stage, const plan::Step& step, const plan::Step* parent,
                 bool needs_previous, std::vector<Stage>* upstream) {
    const bool is_cut = upstream != nullptr && is<plan::Repartition>(step);
    if (is_cut) {
        Stage below = stage_below(step);
        below.reader = parent;
        below.needs_previous = needs_previous;
        find_inputs(below, *below.top, &step, needs_previous, upstream);
        upstream->push_back(std::move(below));
    }
    if (is_cut || is<plan::ReadTopic>(step)) {
        stage.inputs.push_back(&step);
        stage.partitions = std::max(stage.partitions, partitions_of(step));
        return;
    }
    for (const plan::Step& input : step.inputs) {
        find_inputs(stage, input, &step, needs_previous_rows(step, needs_previous), upstream);
    }
}

/// None if `input` is not below `step`. `met` is the last input of a join on the way down.
const plan::Step* find_meeting(const plan::Step& step, const plan::Step& input,
                               const plan::Step* met) {
    if (&step == &input) {
        return met != nullptr ? met : &input;
    }
    for (const plan::Step& below : step.inputs) {
        if (const plan::Step* found =
                find_meeting(below, input, step.inputs.size() > 1 ? &below : met)) {
            return found;
        }
    }
    return nullptr;
}

}  // namespace

bool Stage::meets_as_table(const plan::Step& input) const {
    return find_meeting(*top, input, nullptr)->shape.is_table;
}

std::vector<Stage> cut_into_stages(const plan::Step& root) {
    std::vector<Stage> stages;
    Stage last = stage_below(root);
    find_inputs(last, *last.top, last.output, false, &stages);
    stages.push_back(std::move(last));
    return stages;
}

Stage single_stage(const plan::Step& root) {
    Stage stage = stage_below(root);
    find_inputs(stage, *stage.top, stage.output, false, nullptr);
    return stage;
}

bool needs_previous_rows(const plan::Step& step, bool are_wanted) {
    const auto* to_stream = std::get_if<plan::ToStream>(&step.action);
    return (to_stream != nullptr && to_stream->only_new_rows) ||
           is<plan::Filter, plan::GroupBy, plan::PartitionRows, plan::TopN,
              plan::ForeignKeySubscribe>(step) ||
           (are_wanted && is<plan::Project, plan::Rekey, plan::Repartition, plan::Union>(step));
}

int32_t partitions_of(const plan::Step& input) {
    const auto* read = std::get_if<plan::ReadTopic>(&input.action);
    return read != nullptr ? read->topic.partitions
                           : std::get<plan::Repartition>(input.action).partitions;
}

std::string name_of(const plan::Step& input) {
    const auto* read = std::get_if<plan::ReadTopic>(&input.action);
    return read != nullptr ? read->scope + read->name
                           : std::get<plan::Repartition>(input.action).name;
}

}  // namespace weir
