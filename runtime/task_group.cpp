#include "runtime/task_group.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/crash_point.h"
#include "runtime/throttle.h"

namespace weir {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

/// Less than the worker's longest sleep, so that each of those ends in a tick.
constexpr milliseconds tick(150);
constexpr size_t most_added_bytes = size_t{8} * 1024 * 1024;

}  // namespace

void TaskGroup::set_writer(std::unique_ptr<Writer> writer) {
    writer_ = std::move(writer);
    has_writer_ = writer_ != nullptr;
}

void TaskGroup::adopt(std::unique_ptr<RestoredTask> restored) {
    QueryRun& run = restored->lease->run();
    std::shared_ptr<QueryRun> kept;
    {
        const std::scoped_lock lock(board_.mutex);
        if (writer_ && !run.is_stopped && restored->assignment == board_.assignment) {
            kept = board_.queries.at(run.query.spec().id);
        }
    }
    if (!kept) {
        return;
    }
    try {
        auto results = writer_for(run);
        auto outbox = outbox_for(run, restored->lease->id().stage, *results);
        tasks_.push_back(std::make_unique<PersistentTask>(
            std::move(restored), board_, feeds_, *writer_, std::move(results), std::move(outbox)));
    } catch (const std::exception& error) {
        board_.fail(run, error.what());
    }
}

std::shared_ptr<QueryWriter> TaskGroup::writer_for(QueryRun& run) {
    std::erase_if(query_writers_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<QueryWriter> writer = query_writers_[&run].lock();
    if (!writer) {
        const bool may_halt = run.query.error_policy().action == plan::OnError::Fail;
        const bool may_sit_out = std::ranges::any_of(
            run.query.stages(), [](const Stage& stage) { return !throttled_steps(stage).empty(); });
        query_writers_[&run] = writer =
            std::make_shared<QueryWriter>(*writer_, run.counters, may_halt || may_sit_out);
    }
    return writer;
}

std::shared_ptr<Outbox> TaskGroup::outbox_for(QueryRun& run, size_t stage_index, Writer& writer) {
    const Query& query = run.query;
    const Stage& stage = query.stages()[stage_index];
    if (stage.reader == nullptr) {
        return nullptr;
    }
    std::erase_if(outboxes_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Outbox> outbox = outboxes_[&stage].lock();
    if (!outbox || !stage.shares_outbox()) {
        const OutboxOptions options{.topic = query.topic_of(*stage.output),
                                    .cache_bytes = query.cache_shares(board_.workers).combiner,
                                    .on_error = query.error_policy().action};
        outboxes_[&stage] = outbox =
            make_outbox(stage, options, query.spec().settings, board_.clock, writer);
    }
    return outbox;
}

void TaskGroup::close(const std::function<bool(const QueryRun&)>& is_chosen) {
    const auto chosen = [&](const auto& task) { return is_chosen(task->run()); };
    if (std::ranges::any_of(tasks_, chosen)) {
        commit();
        std::erase_if(tasks_, chosen);
    }
}

bool TaskGroup::is_any_held_back() const {
    return std::ranges::any_of(tasks_, &PersistentTask::is_held_back);
}

bool TaskGroup::advance() {
    bool worked = false;
    const auto now = SteadyClock::now();
    const bool is_tick = now >= tick_at_;
    // Slow tasks take turns, one in a round, and then leave the others as long as they took.
    bool admits_slow = now >= slow_tasks_wait_until_;
    bool has_passed_over = false;
    if (admits_slow && after_slow_task_) {
        turn_ = *std::exchange(after_slow_task_, std::nullopt);
    }
    const bool succeeded = guard([&] {
        for (size_t left = tasks_.size(); left > 0; --left) {
            turn_ = turn_ < tasks_.size() ? turn_ : 0;
            PersistentTask& task = *tasks_[turn_++];
            running_ = &task.run();
            if (task.is_resting() && !is_tick && !task.has_news()) {
                continue;
            }
            if (task.is_slow() && !admits_slow) {
                has_passed_over = true;
                continue;
            }
            const DirtyBytes was_dirty = task.dirty_bytes();
            const bool has_worked = task.advance(arena_);
            worked = has_worked || worked;
            if (has_worked && task.is_slow()) {
                const auto end = SteadyClock::now();
                slow_tasks_wait_until_ = end + (end - now);
                after_slow_task_ = turn_;
                admits_slow = false;
            }
            count_dirty(was_dirty, task.dirty_bytes());
            if (worked && is_memory_full()) {
                return;
            }
        }
        tick_at_ = is_tick ? now + tick : tick_at_;
    });
    close_spoiled();
    if (!worked) {
        slow_tasks_wait_until_ = {};
    }
    return worked || has_passed_over || !succeeded;
}

void TaskGroup::notice_time() {
    tick_at_ = {};
    while (tick_at_ == SteadyClock::time_point() && !tasks_.empty()) {
        advance();
        commit();
    }
}

void TaskGroup::count_dirty(DirtyBytes before, DirtyBytes after) {
    // What a query kept when it sat out the last commit is not in the sum.
    dirty_bytes_.all = std::max(dirty_bytes_.all + after.all, before.all) - before.all;
    dirty_bytes_.rewritten += after.rewritten - before.rewritten;
    dirty_claim_.set(dirty_bytes_.all);
}

bool TaskGroup::is_memory_full() const {
    // Each commit stores the open windows anew, which must stay the lesser part of it.
    return dirty_bytes_.added() >=
               std::max({most_added_bytes, 3 * drained_bytes_, dirty_bytes_.rewritten}) ||
           dirty_claim_.is_too_large() || is_exhausted(MemoryUse::Writing);
}

void TaskGroup::close_spoiled() {
    std::erase_if(tasks_, [](const auto& task) { return task->is_spoiled(); });
}

SteadyClock::time_point TaskGroup::commit_due() const {
    // A later stage is fed by commits, so it would never look behind by itself.
    std::vector<const QueryRun*> behind;
    std::vector<const PersistentTask*> dirty;
    for (const auto& task : tasks_) {
        if (task->is_resting() || task->sits_out()) {
            continue;
        }
        if (task->owes_commit()) {
            return committed_at_;
        }
        if (task->is_dirty()) {
            dirty.push_back(task.get());
        }
        if (task->is_behind() && !task->run().is_paused) {
            behind.push_back(&task->run());
        }
    }
    if (!dirty.empty() && is_memory_full()) {
        return committed_at_;
    }
    std::ranges::sort(behind);
    auto due = SteadyClock::time_point::max();
    for (const PersistentTask* task : dirty) {
        const bool is_catching_up = std::ranges::binary_search(behind, &task->run());
        milliseconds interval = task->commit_interval(is_catching_up);
        // A query's own interval must not outlast the transaction.
        interval = std::min(interval, board_.transaction_timeout / 3);
        if (board_.syncs > 0) {
            interval = std::min(interval, milliseconds(is_catching_up ? 1000 : 0));
        }
        // The interval counts from the last commit's start, as long as work stays the larger part.
        const SteadyClock::duration spent =
            is_catching_up ? 0ms : std::min<SteadyClock::duration>(commit_took_, interval / 2);
        due = std::min(due, committed_at_ + interval - spent);
    }
    return due;
}

void TaskGroup::commit() {
    std::vector<PersistentTask*> dirty;
    for (const auto& task : tasks_) {
        if (task->is_dirty()) {
            dirty.push_back(task.get());
        }
    }
    if (!dirty.empty()) {
        const auto started_at = SteadyClock::now();
        guard([&] { commit_dirty(dirty, started_at); });
        close_spoiled();
        committed_at_ = SteadyClock::now();
        commit_took_ = committed_at_ - started_at;
    }
    dirty_bytes_ = {};
    dirty_claim_.set(0);
}

void TaskGroup::commit_dirty(std::vector<PersistentTask*>& dirty,
                             SteadyClock::time_point started_at) {
    const auto for_each = [&](const auto& action) {
        for (PersistentTask* task : dirty) {
            running_ = &task->run();
            action(*task);
        }
        running_ = nullptr;
    };
    // With no transaction for the broker to refuse, only the lease stops a stale server.
    if (!board_.is_transactional && !dirty.front()->assignment().fence->is_current()) {
        throw Unavailable("this server may have lost its place in the group");
    }
    drained_bytes_ = 0;
    for_each([&](PersistentTask& task) {
        const size_t before = task.dirty_bytes().all;
        task.flush(arena_);
        drained_bytes_ += std::max(task.dirty_bytes().all, before) - before;
    });
    std::erase_if(dirty, [](const PersistentTask* task) { return task->sits_out(); });
    for_each([&](PersistentTask& task) { task.write_output(arena_); });
    std::erase_if(dirty, [](const PersistentTask* task) { return task->is_spoiled(); });
    if (dirty.empty()) {
        return;
    }
    for_each([](PersistentTask& task) { task.release_output(); });
    Offsets written;
    if (!board_.is_transactional) {
        // A position must not be durable before the results that it stands for.
        written = writer_->commit(nullptr, {});
    }
    std::set<Partition> slots;
    for_each([&](PersistentTask& task) {
        task.write_checkpoint();
        slots.insert(task.slot());
    });

    crash_point("before-broker-commit");
    const Fence* fence =
        board_.is_transactional ? dirty.front()->assignment().fence.get() : nullptr;
    written.merge(writer_->commit(fence, std::vector(slots.begin(), slots.end())));
    crash_point("after-broker-commit");

    std::vector<StoreCommit> stores;
    for_each([&](PersistentTask& task) { task.collect(written, stores); });
    if (!stores.empty()) {
        board_.database.commit(stores);
    }
    crash_point("after-state-write");
    const std::chrono::duration<double> took = SteadyClock::now() - started_at;
    std::set<const QueryRun*> timed;
    for_each([&](PersistentTask& task) {
        if (timed.insert(&task.run()).second) {
            task.counters().commit_seconds.observe(took.count());
        }
        task.finish_commit();
    });
}

bool TaskGroup::guard(const std::function<void()>& action) {
    try {
        action();
        running_ = nullptr;
        return true;
    } catch (const std::exception& error) {
        recover(error);
        return false;
    }
}

void TaskGroup::recover(const std::exception& error) {
    const QueryRun* culprit = std::exchange(running_, nullptr);
    const auto* refusal = dynamic_cast<const WriteRefused*>(&error);
    const bool is_lost_input = dynamic_cast<const InputLost*>(&error) != nullptr;
    std::set<QueryRun*> runs;
    for (const auto& task : tasks_) {
        runs.insert(&task->run());
    }
    std::set<QueryRun*> failed;
    for (QueryRun* run : runs) {
        if (refusal != nullptr
                ? std::ranges::count(run->query.written_topics(), refusal->topic()) != 0
                : run == culprit) {
            failed.insert(run);
        }
    }
    if (failed.empty() || dynamic_cast<const Unavailable*>(&error) != nullptr) {
        failed = runs;
    }
    for (QueryRun* run : failed) {
        board_.fail(*run, error.what());
    }

    arena_.reset();
    const auto has_failed = [&](const auto& task) { return failed.contains(&task->run()); };
    const auto has_written = [&](const auto& task) { return has_failed(task) && task->is_dirty(); };
    if (is_lost_input && std::ranges::none_of(tasks_, has_written)) {
        std::erase_if(tasks_, has_failed);
        return;
    }
    // The new writer settles this one's transaction before any checkpoint is read again.
    has_writer_ = false;
    tasks_.clear();
    writer_.reset();
}

}  // namespace weir
