#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "core/doorbell.h"
#include "runtime/checkpoint.h"
#include "runtime/halt.h"
#include "runtime/manual_time.h"
#include "runtime/pacer.h"
#include "runtime/processing_log.h"
#include "runtime/query.h"
#include "runtime/query_counters.h"

namespace weir {

class StateDatabase;

using SteadyClock = std::chrono::steady_clock;

/// Offsets, summed over a task's changelogs.
struct ReplayProgress {
    int64_t position = 0;
    int64_t end = 0;
};

struct TaskStatus {
    /// It is restoring or running here, so its stores are open.
    bool is_held = false;
    /// Null until it is restored, and again once it is closed.
    std::shared_ptr<const Checkpoint> committed;
    /// The last commit that snapshots of the state have. It lags only while the query catches up.
    std::shared_ptr<const Checkpoint> readable;
    /// At the readable commit, its input had left it nothing more to do.
    bool is_settled = true;
    /// It has got past whatever last made its query fail.
    bool has_recovered = true;
    /// While it is there, the task is the Replayer's.
    std::optional<ReplayProgress> restoring;
    std::shared_ptr<const Checkpoint> restoring_to;
};

/// A persistent query that was started on this server.
struct QueryRun {
    QueryRun(QuerySpec spec, const Clock& clock);

    /// Call it when input may have piled up unseen: after a pause, or when a task has closed. Tasks
    /// then wait until those upstream have said again that they are at their end.
    void note_restart(const Clock& clock);

    const Query query;
    QueryCounters counters;
    /// For each stage that feeds a window or a join.
    std::map<size_t, Pacer> pacers;
    std::atomic<int64_t> restarted_at;
    std::atomic<int64_t> restarts = 0;
    /// A task wants those upstream, on whatever server, to say again where they stand.
    std::atomic<bool> wants_marks = false;
    /// Counts the times that a sync has waited only for commits to become readable.
    std::atomic<int64_t> calls_to_store = 0;
    std::atomic<bool> is_paused = false;
    std::atomic<bool> is_stopped = false;
    /// Held while its topics and group are looked after, so that nothing outlives its clean-up.
    std::mutex upkeep;

    // The board's mutex guards the rest.
    std::map<TaskId, TaskStatus> tasks;
    std::map<TaskId, Halt> halts;
    /// For a WriterWatch: the committed time of each last task's windows, and of each partition of
    /// the sink the offset after what has been written.
    std::map<Partition, int64_t> result_times;
    std::map<Partition, Offset> sink_ends;
    /// The tasks of other servers of which this one keeps a copy.
    std::map<TaskId, ReplayProgress> standbys;
    std::string error;
    /// Something that people must know, though the query runs.
    std::string warning;
    int64_t failures = 0;
    std::chrono::milliseconds retry_delay{0};
    SteadyClock::time_point retry_at;
};

/// What this server has heard of another. Times are milliseconds since 1970.
struct KnownNode {
    std::string url;
    size_t workers = 0;
    int64_t announced_at = 0;
    /// In the group's latest decision.
    bool is_member = false;
    int64_t left_at = 0;
};

/// What the threads of an engine share. Workers come here once a commit, never for a batch.
struct Board {
    Broker& broker;
    StateDatabase& database;
    const Clock& clock;
    const Settings& settings;
    std::string slot_topic;
    size_t workers = 1;
    bool is_transactional = true;
    std::chrono::milliseconds transaction_timeout{};
    std::string node;
    /// Null if there can be no other server.
    Peers* peers = nullptr;
    /// Null but under `weir test`.
    const ManualTime* manual_time = nullptr;

    /// The clock of timers, TTLs and idle timeouts.
    const Clock& query_clock() const { return manual_time != nullptr ? *manual_time : clock; }

    /// The group has other members.
    std::atomic<bool> is_shared = false;
    Doorbell roster_bell;

    /// While any /sync is waiting, workers commit as soon as they have caught up.
    std::atomic<int> syncs = 0;

    std::mutex mutex;
    /// Notified at any change of what the mutex guards.
    std::condition_variable changed;
    /// For the Replayer, which has no use for the news of each commit.
    std::condition_variable replays_changed;
    std::map<std::string, std::shared_ptr<QueryRun>> queries;
    /// The slots that this node holds. Null while the group has not said.
    std::shared_ptr<const Assignment> assignment;
    std::map<std::string, KnownNode> nodes;
    /// Some task may have to be opened.
    bool needs_placing = false;

    /// The slot topic's partitions but its last. Set before the first assignment.
    std::atomic<int32_t> slots = 1;

    Partition slot_of(const Query& query, TaskId task) const {
        return Partition{query.place(task, slots)};
    }
    /// Whether the task belongs on this node. The caller has the mutex.
    bool holds(const Query& query, TaskId task) const;
    /// This node's own name while the group has not said. The caller has the mutex.
    const std::string& owner_of(const Query& query, TaskId task) const;
    /// Empty if it is not known. The caller has the mutex.
    std::string url_of(const std::string& name) const;

    /// For a query that another server names. Throws Unavailable if it does not run here.
    std::shared_ptr<QueryRun> require(const std::string& id, uint64_t incarnation);

    /// Ends the query's failure if no task that belongs here still has it. The caller has the
    /// mutex.
    void review_failure(QueryRun& run);

    /// Shows and logs the error, and puts off the opening of the query's closed tasks.
    void fail(QueryRun& run, const std::string& error);
    /// Where ON_ERROR='FAIL' has stopped the query's tasks here, or nothing. The caller has the
    /// mutex.
    std::string describe_halts(const QueryRun& run) const;

    // Last, since its thread reads the rest.
    ProcessingLog processing_log{*this};
};

/// Holds a task for this server, from before its restore until it is closed.
class TaskLease {
public:
    /// The caller has the board's mutex.
    TaskLease(Board& board, std::shared_ptr<QueryRun> run, TaskId id);
    ~TaskLease();
    TaskLease(const TaskLease&) = delete;
    TaskLease& operator=(const TaskLease&) = delete;

    QueryRun& run() const { return *run_; }
    TaskId id() const { return id_; }

    void publish(const Checkpoint& committed, bool is_readable, bool is_settled);
    void report_recovery();

private:
    Board& board_;
    std::shared_ptr<QueryRun> run_;
    TaskId id_;
};

}  // namespace weir
