#pragma once

#include <algorithm>
#include <chrono>
#include <map>

#include "broker/record.h"
#include "runtime/change.h"

namespace weir {

/// Keeps the tasks that share an outbox at about the same event time while they catch up, so that
/// their rows for one window meet in the combiner. It only ever delays a task, and not for long.
class Pacer {
public:
    using Instant = std::chrono::steady_clock::time_point;

    /// Whether the task should let another go first.
    bool is_ahead(Partition task, Instant now) {
        // A partition that is stalled, or far behind for good, must not starve the others.
        constexpr std::chrono::milliseconds stall(100);
        constexpr int most_turns_passed = 16;
        const Pace& own = paces_[task];
        return own.turns_passed < most_turns_passed * std::ssize(paces_) &&
               std::ranges::any_of(
                   paces_,
                   [&](const auto& other) {
                       const Pace& pace = other.second;
                       return pace.is_behind && pace.time < own.time && now - pace.moved_at < stall;
                   });
    }

    /// The task has had a turn in which it got somewhere.
    void moved(Partition task, int64_t time, bool is_behind, Instant now) {
        for (auto& [other, pace] : paces_) {
            ++pace.turns_passed;
        }
        paces_[task] = {.time = time, .is_behind = is_behind, .moved_at = now};
    }

private:
    struct Pace {
        int64_t time = no_time;
        bool is_behind = false;
        Instant moved_at;
        int64_t turns_passed = 0;
    };

    std::map<Partition, Pace> paces_;
};

}  // namespace weir
