#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "broker/read_range.h"
#include "runtime/board.h"

namespace weir {

class SlotLog;

/// Replays changelogs into local state on threads of its own, so that nothing else waits for that:
/// for the tasks that are marked as restoring, and for this server's standbys. It leaves the last
/// records, and the task's opening, to the Placement.
class Replayer {
public:
    explicit Replayer(Board& board) : board_(board) {}
    ~Replayer();
    Replayer(const Replayer&) = delete;
    Replayer& operator=(const Replayer&) = delete;

    /// Call it, from one thread, when a task has been marked, a query started or the slots moved.
    /// No thread runs before there is work for it.
    void review();

private:
    struct Job {
        std::shared_ptr<QueryRun> run;
        TaskId task;
    };
    class Claim;

    void restore_tasks(const std::stop_token& stop);
    void keep_standbys(const std::stop_token& stop);
    void read_expiries(const std::vector<Job>& standbys, SlotLog& checkpoints, RangeReader& reader,
                       const std::stop_token& stop) const;
    void catch_up(const std::vector<Job>& standbys, RangeReader& reader, const SlotLog* checkpoints,
                  const std::stop_token& stop);
    void replay(const Job& job, const Offsets& ends, const Checkpoint& checkpoint,
                RangeReader& reader, const std::stop_token& stop);

    // These need the board's mutex.
    std::vector<Job> restoring_tasks() const;
    std::vector<Job> standby_tasks() const;
    bool is_standby(const Job& job) const;

    Board& board_;
    std::vector<std::jthread> restorers_;
    std::jthread standby_keeper_;
};

}  // namespace weir
