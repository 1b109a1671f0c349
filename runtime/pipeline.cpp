#include "runtime/pipeline.h"

#include <algorithm>

#include "core/text.h"
#include "planner/plan_routines.h"
#include "planner/source_time.h"
#include "planner/step_kind.h"
#include "runtime/aggregation.h"
#include "runtime/joins.h"
#include "runtime/nested_operators.h"
#include "runtime/operators.h"
#include "runtime/ordering.h"
#include "runtime/outputs.h"
#include "runtime/processor/process.h"
#include "runtime/routine_results.h"
#include "runtime/throttle.h"
#include "runtime/windows.h"

namespace weir {
namespace {

/// Hands changes to an operator that is built later, or to a join's right side.
class Port final : public Operator {
public:
    explicit Port(Join* join = nullptr) : join_(join) {}

    void connect(Operator& next) { next_ = &next; }

    void push(Changes changes, Arena& arena) override {
        if (join_ != nullptr) {
            join_->push_right(changes, arena);
        } else {
            next_->push(changes, arena);
        }
    }

private:
    Join* join_;
    Operator* next_ = nullptr;
};

bool reads_topic(const plan::Step& step) {
    return std::holds_alternative<plan::ReadTopic>(step.action) ||
           std::ranges::any_of(step.inputs, reads_topic);
}

template <typename... Visitors>
struct Overloaded : Visitors... {
    using Visitors::operator()...;
};

/// How long after its time an outer join may give a row that has no match. One with WITHIN holds
/// no time back, as in ksqlDB.
int64_t padding_delay(const plan::Step& step) {
    int64_t below = 0;
    for (const plan::Step& input : step.inputs) {
        below = std::max(below, padding_delay(input));
    }
    const auto* join = std::get_if<plan::StreamJoin>(&step.action);
    if (join == nullptr || join->times.empty() || join->kind == plan::JoinKind::Inner) {
        return below;
    }
    const int64_t reach =
        std::max({join->kind != plan::JoinKind::Right ? join->after : 0,
                  join->kind != plan::JoinKind::Left ? join->before : 0, int64_t{0}});
    return std::min(std::max(below, reach + join->grace.value_or(0)), plan::StreamJoin::forever);
}

/// The time of a step's results must not pass a row that the step has yet to give.
plan::SourceTime time_of(const plan::Step& step) {
    plan::SourceTime time = source_time(step);
    time.delay += padding_delay(step);
    return time;
}

/// Windows that come from a topic are in no order of time while their query catches up.
plan::GroupBy::Trust trust_in(const plan::Step& step) {
    return std::holds_alternative<plan::PartitionRows>(step.action) &&
                   step.shape.window != plan::WindowKind::None
               ? plan::GroupBy::Trust::AfterMinutes
               : plan::GroupBy::Trust::AtOnce;
}

/// The window on the clock that the step's rows have just been put into, or null.
const plan::Window* clock_window_below(const plan::Step& step) {
    const plan::Step& maker = past<plan::Filter, plan::Project, plan::PartitionRows>(step);
    const auto* assigned = std::get_if<plan::AssignWindows>(&maker.action);
    return assigned != nullptr && assigned->window.is_on_clock ? &assigned->window : nullptr;
}

}  // namespace

Pipeline::Pipeline(const Stage& stage, Wiring wiring) : stage_(stage), wiring_(std::move(wiring)) {
    Operator* next = &wiring_.output;
    const auto* group_by = std::get_if<plan::GroupBy>(&stage.top->action);
    const bool keeps_time = group_by != nullptr && group_by->window.kind != plan::WindowKind::None;
    if (stage.reader != nullptr && !stage.top->shape.is_table &&
        std::holds_alternative<plan::Distinct>(stage.reader->action)) {
        next = &own(make_recent_keys(stage.top->shape, *next));
    }
    if (stage.reader != nullptr && !keeps_time) {
        next = &keep_time(stage.name, *stage.top, *next, trust_in(*stage.top));
    }
    build(*stage.top, *next, stage.needs_previous);
}

int64_t Pipeline::event_time() const {
    if (windows_ != nullptr) {
        return windows_->value();
    }
    // An idle partition stays behind while the next stage's windows go on closing.
    const plan::Aggregate* fed = stage_.fed_aggregate();
    const bool feeds_windows = fed != nullptr && fed->window.kind != plan::WindowKind::None;
    return keeper_ != nullptr && !feeds_windows ? keeper_->watermark().value() : no_time;
}

bool Pipeline::work(Arena& arena) {
    const Turn& turn = wiring_.task.turn();
    for (size_t i = 0; i < operators_.size() && turn.has_backlog(); ++i) {
        operators_[i]->resume(arena);
    }
    const bool is_finished = wiring_.inputs.is_finished();
    // What is left upstream comes before anything that time would do further down.
    for (size_t i = operators_.size(); i > 0; --i) {
        if (turn.has_backlog() || operators_[i - 1]->work(arena)) {
            return true;
        }
        // No more rows will come, so what lies downstream must have all of these before it ends.
        if (is_finished) {
            operators_[i - 1]->flush(arena);
        }
    }
    return turn.has_backlog() || wiring_.output.work(arena);
}

bool Pipeline::flush(Arena& arena) {
    for (Throttle* throttle : throttles_) {
        throttle->resume(arena);
    }
    const auto is_clear = [&] { return std::ranges::none_of(throttles_, &Throttle::is_holding); };
    for (size_t i = operators_.size(); i > 0 && is_clear(); --i) {
        operators_[i - 1]->flush(arena);
    }
    return is_clear();
}

void Pipeline::build(const plan::Step& step, Operator& next, bool needs_previous) {
    if (std::ranges::find(stage_.inputs, &step) != stage_.inputs.end()) {
        entries_[&step] = &next;
        return;
    }
    build_step(step, wiring_.throttled.contains(&step) ? build_throttle(step, next) : next,
               needs_previous);
}

Operator& Pipeline::build_throttle(const plan::Step& step, Operator& next) {
    const bool has_results =
        std::holds_alternative<plan::Aggregate>(step.action) && calls_routine(step);
    auto throttle = std::make_unique<Throttle>(
        step.shape, wiring_.task,
        has_results ? own(make_routine_results(step, wiring_.task, next)) : next);
    throttles_.push_back(throttle.get());
    return own(std::move(throttle));
}

void Pipeline::build_step(const plan::Step& step, Operator& next, bool needs_previous) {
    TaskContext& task = wiring_.task;
    const auto below = [&](Operator& made) {
        build(step.inputs.front(), made, needs_previous_rows(step, needs_previous));
    };
    std::visit(
        Overloaded{
            [&](const plan::Filter&) { below(own(make_filter(step, task, next))); },
            [&](const plan::Project&) { below(own(make_project(step, task, next))); },
            [&](const plan::Rekey&) { below(own(make_rekey(step, task, next))); },
            [&](const plan::Explode&) { below(own(make_explode(step, task, next))); },
            [&](const plan::Repartition&) { below(next); },
            [&](const plan::OneRow&) { own(make_one_row(next)); },
            [&](const plan::ToStream&) { below(own(make_to_stream(step, next))); },
            [&](const plan::Distinct&) { below(own(make_distinct(step, task, next))); },
            [&](const plan::Union&) { build_union(step, next, needs_previous); },
            [&](const plan::StoreTable& table) {
                below(own(table.window_retention
                              ? make_window_store(step, task, keeper_->watermark(), next)
                              : make_store_table(step, task, next, needs_previous)));
            },
            [&](const plan::GroupBy&) { below(build_group_by(step, next)); },
            [&](const plan::Aggregate&) { build_aggregate(step, next, needs_previous); },
            [&](const plan::Process&) { build_process(step, next); },
            [&](const plan::StreamJoin&) {
                build_join(step, make_stream_join(step, task, next,
                                                  {watermark_of(step.inputs.front()),
                                                   watermark_of(step.inputs.back())}));
            },
            [&](const plan::LookupJoin&) { build_join(step, make_lookup_join(step, task, next)); },
            [&](const plan::TableJoin&) { build_join(step, make_table_join(step, task, next)); },
            [&](const plan::IndexRows&) { below(own(make_index_rows(step, task, next))); },
            [&](const plan::IndexJoin&) { build_join(step, make_index_join(step, task, next)); },
            [&](const plan::Reconcile&) { below(own(make_reconcile(step, task, next))); },
            [&](const plan::ForeignKeySubscribe&) {
                below(own(make_foreign_key_subscribe(step, task, next)));
            },
            [&](const plan::ForeignKeyJoin&) {
                build_join(step, make_foreign_key_join(step, task, next));
            },
            [&](const plan::ForeignKeyResolve&) {
                below(own(make_foreign_key_resolve(step, task, next)));
            },
            [&](const plan::AssignWindows&) { build_assign_windows(step, next); },
            [&](const plan::PartitionRows&) { below(own(make_partition_rows(step, task, next))); },
            [&](const plan::RunningOver& running) {
                if (running.over.limit) {
                    build_ranking(step, running.window, running.store, next, false);
                } else {
                    below(own(make_running_over(step, task, next)));
                }
            },
            [&](const plan::TopN& top) {
                build_ranking(step, top.window, top.store, next, needs_previous);
            },
            [&](const plan::LastRows& last) {
                below(own(make_final_rows(last.store, step.shape, task, wiring_.inputs, next)));
            },
            [&](const plan::SortedOver&) {
                below(own(make_sorted_over(step, task, wiring_.inputs, next)));
            },
            [&](const plan::Sort&) { below(own(make_sort(step, task, wiring_.inputs, next))); },
            [](const auto&) { throw std::logic_error("a leaf or a root stands within a stage"); }},
        step.action);
}

Operator& Pipeline::build_group_by(const plan::Step& step, Operator& next) {
    const auto& action = std::get<plan::GroupBy>(step.action);
    Operator* first = action.is_seeded ? &own(make_seed(next)) : &next;
    if (action.window.kind != plan::WindowKind::None) {
        const auto* outbox = dynamic_cast<const Outbox*>(first);
        const bool makes_slices = outbox != nullptr && outbox->takes_slices();
        if (auto assigner = make_window_assigner(action, wiring_.task, *first, makes_slices)) {
            first = &own(std::move(assigner));
        }
        first = &keep_time(action.store, step.inputs.front(), *first, action.trust, &action.window);
    }
    return own(make_group_by(step, wiring_.task, *first));
}

void Pipeline::build_aggregate(const plan::Step& step, Operator& next, bool needs_previous) {
    // The aggregate needs the watermark of what lies below it, so that is built first.
    auto place = static_cast<ptrdiff_t>(operators_.size());
    auto made = std::make_unique<Port>();
    Port& port = *made;
    own(std::move(made));
    TimeKeeper* const downstream = keeper_;
    build(step.inputs.front(), port, false);

    const auto& action = std::get<plan::Aggregate>(step.action);
    AggregateOptions options{.cache_bytes = action.is_eager ? 0 : wiring_.cache_bytes,
                             .needs_previous = needs_previous,
                             .defers_routines = wiring_.throttled.contains(&step)};
    const plan::WindowKind window = action.window.kind;
    if (window != plan::WindowKind::None) {
        const auto repartitioned = wiring_.watermarks.find(&step.inputs.front());
        options.watermark = repartitioned != wiring_.watermarks.end() ? repartitioned->second
                                                                      : &keeper_->watermark();
        options.result_time = downstream != nullptr ? downstream->follow() : &result_time_;
        if (action.emit_final && options.cache_bytes != 0) {
            // The cache's size does not show in final results, and open windows need the room.
            options.cache_bytes = std::max(options.cache_bytes, 16 * megabyte);
        }
        options.may_close_late = stage_.inputs.size() == 1 && options.cache_bytes != 0;
    }
    windows_ = options.watermark != nullptr ? options.watermark : windows_;
    keeper_ = downstream;
    const auto make = window == plan::WindowKind::Session ? make_session_aggregate : make_aggregate;
    Operator* first = nullptr;
    const auto put_first = [&](std::unique_ptr<Operator> added) {
        first = operators_.insert(operators_.begin() + place++, std::move(added))->get();
    };
    put_first(make(step, wiring_.task, next, options));
    if (std::ranges::any_of(action.calls, [](const auto& call) { return call.rank != 0; })) {
        put_first(make_extremes(step, wiring_.task, *first, options.watermark));
    }
    if (std::ranges::any_of(action.calls, &plan::AggregateCall::is_distinct)) {
        put_first(make_distinct_values(step, wiring_.task, *first, options.watermark));
    }
    if (options.defers_routines && calls_routine(step) &&
        (window == plan::WindowKind::Sliding || action.late_rows)) {
        // The assigner puts each row into many windows.
        auto throttle = std::make_unique<Throttle>(step.inputs.front().shape, wiring_.task, *first);
        throttles_.push_back(throttle.get());
        put_first(std::move(throttle));
    }
    if (auto assigner = make_deferred_assigner(step, wiring_.task, options.watermark, *first)) {
        put_first(std::move(assigner));
    }
    port.connect(*first);
}

void Pipeline::build_assign_windows(const plan::Step& step, Operator& next) {
    const auto& action = std::get<plan::AssignWindows>(step.action);
    Operator& bounds = own(make_window_bounds(step, next));
    Operator& assigner = own(make_window_assigner({.window = action.window}, wiring_.task, bounds));
    TimeKeeper* const downstream = keeper_;
    build(step.inputs.front(),
          keep_time(action.store, step.inputs.front(), assigner, plan::GroupBy::Trust::AtOnce,
                    &action.window),
          false);
    keeper_ = downstream;
}

void Pipeline::build_ranking(const plan::Step& step, const plan::Window& window,
                             const std::string& store, Operator& next, bool needs_previous) {
    const plan::Step& input = step.inputs.front();
    const auto place = static_cast<ptrdiff_t>(operators_.size());
    auto made = std::make_unique<Port>();
    Port& port = *made;
    Operator* entry = &own(std::move(made));
    TimeKeeper* const downstream = keeper_;
    const bool is_top_n = std::holds_alternative<plan::TopN>(step.action);
    AggregateOptions options{.cache_bytes = wiring_.cache_bytes, .needs_previous = needs_previous};
    if (window.kind != plan::WindowKind::None) {
        if (const auto found = wiring_.watermarks.find(&input); found != wiring_.watermarks.end()) {
            options.watermark = found->second;
        } else {
            entry = &keep_time(store + "-input", input, port, trust_in(input));
            options.watermark = &keeper_->watermark();
        }
        if (is_top_n) {
            options.result_time = downstream != nullptr ? downstream->follow() : &result_time_;
        }
        windows_ = options.watermark;
    }
    if (const auto* top = std::get_if<plan::TopN>(&step.action); top != nullptr && top->is_eager) {
        options.cache_bytes = 0;
    }
    port.connect(**operators_.insert(
        operators_.begin() + place,
        is_top_n ? make_top_n(step, wiring_.task, next, options)
                 : make_first_rows(step, wiring_.task, next, options.watermark)));
    build(input, *entry, true);
    keeper_ = downstream;
}

void Pipeline::build_union(const plan::Step& step, Operator& next, bool needs_previous) {
    TimeKeeper* const downstream = keeper_;
    const InputProgress* const all = inputs_;
    // Operators work in the reverse order of their building, and the first input comes first.
    for (size_t i = step.inputs.size(); i-- > 0;) {
        const plan::Step& input = step.inputs[i];
        const InputProgress* part = branch_inputs_.emplace_back(all->below(input)).get();
        if (part == nullptr && all->below(step) != nullptr && reads_topic(input)) {
            // It has fewer partitions, and this task has none of them.
            continue;
        }
        inputs_ = part != nullptr ? part : all;
        Operator* entry = &next;
        if (step.shape.is_table) {
            entry = &own(make_union_input(step, i, next));
        } else if (downstream != nullptr && part != nullptr) {
            // One input must not make the rows of another late.
            auto keeper = std::make_unique<TimeKeeper>(
                concat(std::get<plan::Union>(step.action).store, '/', i), wiring_.task, *part, next,
                TimeRules{.source = time_of(input), .feeds_repartition = true});
            downstream->wait_for(keeper->watermark());
            keeper_ = keeper.get();
            entry = &own(std::move(keeper));
        }
        build(input, *entry, needs_previous);
        keeper_ = downstream;
    }
    inputs_ = all;
}

void Pipeline::build_process(const plan::Step& step, Operator& next) {
    auto made = make_process(step, wiring_.task, next);
    ProcessOperator& process = *made;
    Operator* first = &own(std::move(made));
    TimeKeeper* const downstream = keeper_;
    const plan::Step& input = step.inputs.front();
    const auto repartitioned = wiring_.watermarks.find(&input);
    if (repartitioned == wiring_.watermarks.end()) {
        first = &keep_time(std::get<plan::Process>(step.action).store, input, *first);
    }
    const Watermark* watermark = first == &process ? repartitioned->second : &keeper_->watermark();
    process.follow(watermark);
    windows_ = windows_ != nullptr ? windows_ : watermark;
    build(input, *first, false);
    if (step.inputs.size() > 1) {
        build(step.inputs.back(), own(std::make_unique<Port>(&process)), false);
    }
    keeper_ = downstream;
}

void Pipeline::build_join(const plan::Step& step, std::unique_ptr<Join> join) {
    Join& both = *join;
    own(std::move(join));
    build(step.inputs.front(), both, false);
    build(step.inputs.back(), own(std::make_unique<Port>(&both)), false);
}

Operator& Pipeline::keep_time(const std::string& name, const plan::Step& input, Operator& next,
                              plan::GroupBy::Trust trust, const plan::Window* window) {
    // A stage that writes a repartition ends with a keeper, which is the first to be built.
    const bool is_last = keeper_ == nullptr;
    TimeRules rules{.source = time_of(input),
                    .trust = trust,
                    .takes_windows = input.shape.window != plan::WindowKind::None,
                    .feeds_repartition = stage_.reader != nullptr && is_last};
    window = window != nullptr ? window : clock_window_below(input);
    if (window != nullptr && window->is_on_clock) {
        rules = {.feeds_repartition = rules.feeds_repartition,
                 .clock_step = clock_step_of(*window),
                 .stamps_rows = clock_window_below(input) == nullptr};
    }
    auto keeper = std::make_unique<TimeKeeper>(name, wiring_.task, *inputs_, next, rules);
    keeper_ = keeper.get();
    return own(std::move(keeper));
}

const Watermark* Pipeline::watermark_of(const plan::Step& input) const {
    const auto found = wiring_.watermarks.find(&input);
    return found != wiring_.watermarks.end() ? found->second : nullptr;
}

Operator& Pipeline::own(std::unique_ptr<Operator> made) {
    return *operators_.emplace_back(std::move(made));
}

}  // namespace weir
