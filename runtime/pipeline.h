#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "runtime/stage.h"
#include "runtime/time_keeper.h"

namespace weir {

class Throttle;

/// The operators of one task, wired from its inputs to its output.
class Pipeline {
public:
    struct Wiring {
        TaskContext& task;
        const InputProgress& inputs;
        Operator& output;
        /// The watermark of each Repartition among the stage's inputs.
        std::map<const plan::Step*, const Watermark*> watermarks;
        size_t cache_bytes = 0;
        /// The steps whose results go through a Throttle. None, outside a worker.
        std::set<const plan::Step*> throttled;
    };

    Pipeline(const Stage& stage, Wiring wiring);

    /// Where the changes of one of the stage's inputs go.
    Operator& entry(const plan::Step& input) const { return *entries_.at(&input); }

    /// Of a stage that writes a repartition: the times to tell the next stage.
    const Watermark& watermark() const { return keeper_->watermark(); }

    /// The watermark of its windows, or else that which it hands on. `no_time` if it has neither.
    int64_t event_time() const;

    /// Of a last stage that ends in windows: the time that their results have reached.
    int64_t result_time() const { return result_time_; }

    /// Goes on with backlogs. Then calls the operators, upstream first, and the output, until one
    /// has more to do.
    bool work(Arena& arena);
    /// Leaves out the output, which several tasks may share. False if the turn has ended with
    /// changes left in a throttle.
    bool flush(Arena& arena);

private:
    void build(const plan::Step& step, Operator& next, bool needs_previous);
    Operator& build_throttle(const plan::Step& step, Operator& next);
    void build_step(const plan::Step& step, Operator& next, bool needs_previous);
    Operator& build_group_by(const plan::Step& step, Operator& next);
    void build_aggregate(const plan::Step& step, Operator& next, bool needs_previous);
    void build_assign_windows(const plan::Step& step, Operator& next);
    /// For a TopN or a RunningOver with a limit.
    void build_ranking(const plan::Step& step, const plan::Window& window, const std::string& store,
                       Operator& next, bool needs_previous);
    void build_union(const plan::Step& step, Operator& next, bool needs_previous);
    void build_process(const plan::Step& step, Operator& next);
    void build_join(const plan::Step& step, std::unique_ptr<Join> join);
    /// `input` is the step whose changes it takes, and `window` the one that they go into next.
    Operator& keep_time(const std::string& name, const plan::Step& input, Operator& next,
                        plan::GroupBy::Trust trust = plan::GroupBy::Trust::AtOnce,
                        const plan::Window* window = nullptr);
    /// Null unless the step is a repartition that the task reads.
    const Watermark* watermark_of(const plan::Step& input) const;
    Operator& own(std::unique_ptr<Operator> made);

    const Stage& stage_;
    Wiring wiring_;
    /// Those of the step that is being built: all the task's, or those of a union's input.
    const InputProgress* inputs_ = &wiring_.inputs;
    std::vector<std::unique_ptr<InputProgress>> branch_inputs_;
    /// Downstream first, as they are built.
    std::vector<std::unique_ptr<Operator>> operators_;
    std::vector<Throttle*> throttles_;
    std::map<const plan::Step*, Operator*> entries_;
    TimeKeeper* keeper_ = nullptr;
    const Watermark* windows_ = nullptr;
    int64_t result_time_ = no_time;
};

}  // namespace weir
