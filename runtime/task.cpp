#include "runtime/task.h"

#include <algorithm>
#include <utility>

#include "planner/plan_routines.h"
#include "runtime/board.h"
#include "runtime/settings.h"
#include "runtime/throttle.h"

namespace weir {
namespace {

int64_t windows_per_row(const plan::Step& step, const Stage& stage) {
    const auto* group_by = std::get_if<plan::GroupBy>(&step.action);
    if (group_by != nullptr && group_by->window.kind == plan::WindowKind::Hopping) {
        return group_by->window.size / group_by->window.advance;
    }
    const auto* aggregate = std::get_if<plan::Aggregate>(&step.action);
    if (aggregate != nullptr && aggregate->window.kind == plan::WindowKind::Hopping) {
        return aggregate->window.size / aggregate->window.advance;
    }
    if (const auto* assigned = std::get_if<plan::AssignWindows>(&step.action)) {
        return assigned->window.size / assigned->window.advance;
    }
    const bool is_leaf = step.inputs.empty() || std::ranges::count(stage.inputs, &step) != 0;
    int64_t most = 1;
    for (size_t i = 0; !is_leaf && i < step.inputs.size(); ++i) {
        most = std::max(most, windows_per_row(step.inputs[i], stage));
    }
    return most;
}

}  // namespace

Task::Task(const QuerySpec& query, Board& board, QueryCounters& counters, size_t lanes)
    : inputs_(lanes),
      spec_(query),
      processing_log_(board.processing_log),
      settings_(query.settings),
      clock_(board.query_clock()),
      manual_time_(board.manual_time),
      counters_(counters),
      interval_(settings_.number(setting::commit_interval)),
      catch_up_interval_(settings_.is_set(setting::commit_interval) ? interval_
                                                                    : std::chrono::seconds(1)),
      watermark_gauge_(counters.watermark.add_part(no_time)) {}

int64_t Task::manual_watermark() const {
    return manual_time_ != nullptr ? manual_time_->watermark_below(*top_) : no_time;
}

bool Task::is_caught_up() const {
    for (size_t lane = 0; lane < inputs_.lanes(); ++lane) {
        if (!inputs_.is_at_end(lane)) {
            return false;
        }
    }
    return true;
}

void Task::reject(const BadRow& bad) {
    report(BadRecord(bad, processing_log_.includes_rows()));
}

void Task::report(const BadRecord& bad) {
    counters_.count_bad(bad.describe());
    processing_log_.add(spec_, bad);
}

void Task::wire(const Stage& stage, Operator& output, size_t cache_bytes) {
    top_ = stage.top;
    Pipeline::Wiring wiring{.task = *this,
                            .inputs = inputs_,
                            .output = output,
                            .cache_bytes = cache_bytes,
                            .throttled = throttled_steps(stage)};
    for (const InputMerge::Source& source : inputs_.sources()) {
        if (const Watermark* watermark = source.input->watermark()) {
            wiring.watermarks[source.step] = watermark;
        }
    }
    // No commit can come within a push, so one must not make more dirty state than a commit takes.
    constexpr int64_t windows_in_a_push = 16'384;
    const int64_t most =
        std::max<int64_t>(windows_in_a_push / windows_per_row(*stage.top, stage), 1);
    inputs_.limit_push(most);
    if (uses_routines(*stage.top) || ends_in_routine(stage)) {
        push_limit_.emplace(most);
    }
    pipeline_.emplace(stage, std::move(wiring));
    for (InputMerge::Source& source : inputs_.sources()) {
        source.entry = &pipeline_->entry(*source.step);
        source.is_table = stage.meets_as_table(*source.step);
    }
}

bool Task::take_input(Arena& arena) {
    const int pumps_in_a_turn = push_limit_ ? 16 : 4;
    const auto start = push_limit_ ? SteadyClock::now() : SteadyClock::time_point();
    if (push_limit_) {
        push_limit_->note_turn();
    }
    int pumps = 0;
    for (auto last = start; pumps < pumps_in_a_turn && !has_work_ && turn().takes_input() &&
                            last - start < PushLimit::slice;
         ++pumps) {
        int64_t taken = 0;
        if (push_limit_) {
            inputs_.limit_push(push_limit_->changes());
            taken = inputs_.changes_taken();
        }
        if (!pump(arena)) {
            break;
        }
        is_dirty_ = true;
        if (push_limit_) {
            const auto before = std::exchange(last, SteadyClock::now());
            push_limit_->note_push(static_cast<size_t>(inputs_.changes_taken() - taken),
                                   last - before);
        }
    }
    return pumps > 0;
}

bool Task::step(Arena& arena) {
    turn().begin();
    const bool had_work = has_work_;
    const bool moved = take_input(arena);
    for (const InputMerge::Source& source : inputs_.sources()) {
        if (Watermark* watermark = source.input->watermark(); watermark != nullptr) {
            is_dirty_ = watermark->refresh() || is_dirty_;
        } else if (const int64_t records = source.input->take_record_count(); records != 0) {
            counters_.records_in += records;
        }
    }
    has_work_ = pipeline_->work(arena);
    is_dirty_ = is_dirty_ || has_work_;
    arena.reset();
    const bool sweeps = !turn().has_backlog() && sweep_stores();
    is_slow_ = turn().is_over() || (push_limit_ && push_limit_->was_slow());
    return moved || had_work || has_work_ || sweeps;
}

bool Task::flush_operators(Arena& arena) {
    turn().begin();
    const bool is_done = pipeline_->flush(arena);
    is_slow_ = is_slow_ || turn().is_over();
    arena.reset();
    counters_.count_late(std::exchange(late_rows_, 0));
    *watermark_gauge_ = pipeline_->event_time();
    return is_done;
}

std::chrono::milliseconds Task::commit_interval(bool is_catching_up) const {
    return is_catching_up ? catch_up_interval_ : interval_;
}

}  // namespace weir
