#include "runtime/board.h"

#include <algorithm>

#include "core/log.h"
#include "core/utf8.h"

namespace weir {

QueryRun::QueryRun(QuerySpec spec, const Clock& clock)
    : query(std::move(spec)), counters(query.spec().id), restarted_at(clock.now()) {
    for (const TaskId id : query.tasks()) {
        tasks[id] = {};
        const Stage& stage = query.stages()[id.stage];
        const plan::Aggregate* fed = stage.fed_aggregate();
        if (fed != nullptr ? fed->window.kind != plan::WindowKind::None : stage.reader != nullptr) {
            pacers.try_emplace(id.stage);
        }
    }
}

void QueryRun::note_restart(const Clock& clock) {
    restarted_at = clock.now();
    ++restarts;
}

void Board::fail(QueryRun& run, const std::string& error) {
    using std::chrono::milliseconds;
    const std::scoped_lock lock(mutex);
    if (SteadyClock::now() >= run.retry_at) {
        run.retry_delay = std::clamp(2 * run.retry_delay, milliseconds(250), milliseconds(30'000));
        run.retry_at = SteadyClock::now() + run.retry_delay;
        logging::error("query ", run.query.spec().id, " failed, and is tried again in ",
                       run.retry_delay.count(), " ms: ", error);
        processing_log.add_failure(run.query.spec(), error);
    }
    run.error = error;
    ++run.failures;
    for (auto& [id, task] : run.tasks) {
        task.has_recovered = task.has_recovered && task.committed != nullptr;
    }
    changed.notify_all();
}

std::string Board::describe_halts(const QueryRun& run) const {
    constexpr size_t most_shown = 8;
    std::vector<std::string> places;
    for (const auto& [task, halt] : run.halts) {
        if (halt.is_reached && halt.record && holds(run.query, task) &&
            places.size() < most_shown) {
            const BadRecord& bad = *halt.record;
            constexpr size_t longest_key = 200;
            const std::string key =
                utf8::repair(bad.key_json.value_or("null").substr(0, longest_key));
            places.push_back(bad.place ? bad.describe()
                                       : concat("the result with the key ", key, ": ", bad.cause));
        }
    }
    return places.empty() ? ""
                          : concat("ON_ERROR='FAIL' stopped it at ", join(places, "; and at "));
}

TaskLease::TaskLease(Board& board, std::shared_ptr<QueryRun> run, TaskId id)
    : board_(board), run_(std::move(run)), id_(id) {
    run_->tasks.at(id).is_held = true;
}

TaskLease::~TaskLease() {
    const std::scoped_lock lock(board_.mutex);
    run_->note_restart(board_.clock);
    run_->tasks[id_] = {.has_recovered = run_->error.empty()};
    board_.needs_placing = true;
    board_.changed.notify_all();
}

void TaskLease::publish(const Checkpoint& committed, bool is_readable, bool is_settled) {
    auto copy = std::make_shared<const Checkpoint>(committed);
    const std::scoped_lock lock(board_.mutex);
    TaskStatus& status = run_->tasks.at(id_);
    status.committed = std::move(copy);
    if (is_readable) {
        status.readable = status.committed;
        status.is_settled = is_settled;
    }
    board_.changed.notify_all();
}

void TaskLease::report_recovery() {
    const std::scoped_lock lock(board_.mutex);
    run_->tasks.at(id_).has_recovered = true;
    board_.review_failure(*run_);
}

void Board::review_failure(QueryRun& run) {
    const bool all_have = std::ranges::all_of(run.tasks, [&](const auto& task) {
        return task.second.has_recovered || !holds(run.query, task.first);
    });
    if (assignment && all_have && !run.error.empty()) {
        logging::info("query ", run.query.spec().id, " runs again");
        run.error.clear();
        run.retry_delay = {};
        changed.notify_all();
    }
}

const std::string& Board::owner_of(const Query& query, TaskId task) const {
    return assignment ? assignment->successions.at(number(slot_of(query, task))).front() : node;
}

std::string Board::url_of(const std::string& name) const {
    const auto found = nodes.find(name);
    return found == nodes.end() ? "" : found->second.url;
}

std::shared_ptr<QueryRun> Board::require(const std::string& id, uint64_t incarnation) {
    const std::scoped_lock lock(mutex);
    const auto found = queries.find(id);
    if (found == queries.end() || found->second->query.spec().incarnation != incarnation) {
        throw Unavailable(concat("query ", id, " is not running"));
    }
    return found->second;
}

bool Board::holds(const Query& query, TaskId task) const {
    return assignment && std::ranges::count(assignment->partitions, slot_of(query, task)) != 0;
}

}  // namespace weir
