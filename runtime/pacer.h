#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "broker/record.h"
#include "runtime/change.h"

namespace weir {

/// Keeps the tasks that feed a window or a join at about the same event time while they catch up.
/// Their rows for one window then meet in a combiner or in the aggregate's cache, and the window is
/// stored and emitted once. It only ever delays a task, and not for long. Any thread may call it.
class Pacer {
public:
    using Instant = std::chrono::steady_clock::time_point;

    struct Turn {
        int64_t time = no_time;
        bool is_behind = false;
        Instant at;
        /// The same for all tasks that share a combiner.
        const void* combiner = nullptr;
    };

    /// Whether the task should let another go first.
    bool is_ahead(Partition task, Instant now);
    /// The task has had a turn in which it got somewhere.
    void moved(Partition task, const Turn& turn);

private:
    struct Pace {
        Turn last;
        /// Its times at the last two milestones. Tasks on other workers need only reach the older.
        int64_t milestone = no_time;
        int64_t older_milestone = no_time;
        int64_t turns = 0;
        int64_t all_turns_then = 0;
    };

    std::mutex mutex_;
    std::map<Partition, Pace> paces_;
    int64_t all_turns_ = 0;
};

}  // namespace weir
