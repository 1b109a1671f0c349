#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/memory_budget.h"
#include "runtime/persistent_task.h"

namespace weir {

/// The persistent tasks of one worker, which share its writer and so commit together. If anything
/// fails, they are all closed, to be opened again from what was committed. Only the worker's thread
/// calls it, but for `has_writer`.
class TaskGroup {
public:
    TaskGroup(Board& board, Feeds& feeds) : board_(board), feeds_(feeds) {}

    bool has_writer() const { return has_writer_; }
    void set_writer(std::unique_ptr<Writer> writer);

    /// Closes the task at once if its query has stopped or its slot has moved meanwhile.
    void adopt(std::unique_ptr<RestoredTask> restored);
    /// Commits, and closes the tasks of the chosen queries.
    void close(const std::function<bool(const QueryRun&)>& is_chosen);

    bool is_empty() const { return tasks_.empty(); }
    bool is_any_held_back() const;
    /// Gives each task a turn, or stops early if memory calls for a commit. False if none had
    /// anything to do.
    bool advance();
    /// Gives a turn to the tasks at rest too, and commits.
    void notice_time();

    SteadyClock::time_point commit_due() const;
    void commit();

private:
    void count_dirty(DirtyBytes before, DirtyBytes after);
    bool is_memory_full() const;
    void commit_dirty(std::vector<PersistentTask*>& dirty, SteadyClock::time_point started_at);
    void close_spoiled();
    std::shared_ptr<QueryWriter> writer_for(QueryRun& run);
    std::shared_ptr<Outbox> outbox_for(QueryRun& run, size_t stage, Writer& writer);
    /// Runs the action, and deals with its failure. False if it failed.
    bool guard(const std::function<void()>& action);
    void recover(const std::exception& error);

    Board& board_;
    Feeds& feeds_;
    std::unique_ptr<Writer> writer_;
    std::atomic<bool> has_writer_ = false;
    std::vector<std::unique_ptr<PersistentTask>> tasks_;
    std::map<const Stage*, std::weak_ptr<Outbox>> outboxes_;
    std::map<const QueryRun*, std::weak_ptr<QueryWriter>> query_writers_;
    /// The query whose code is running, which an error is then laid to.
    QueryRun* running_ = nullptr;
    Arena arena_;
    /// The task that goes next.
    size_t turn_ = 0;
    /// See `Task::is_slow`.
    SteadyClock::time_point slow_tasks_wait_until_;
    std::optional<size_t> after_slow_task_;
    /// When the tasks at rest next look at the clock.
    SteadyClock::time_point tick_at_;
    DirtyBytes dirty_bytes_;
    /// What emptying the caches added to the last commit.
    size_t drained_bytes_ = 0;
    MemoryClaim dirty_claim_{MemoryUse::Dirty};
    /// When the last commit ended, and how long it had taken.
    SteadyClock::time_point committed_at_;
    SteadyClock::duration commit_took_{};
};

}  // namespace weir
