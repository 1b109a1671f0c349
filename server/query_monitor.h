#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "runtime/engine.h"

namespace weir {

/// Looks at each query once a second, to tell what a single status cannot. Any thread may call it.
class QueryMonitor {
public:
    struct Trend {
        /// Read over the last ten seconds or so.
        double records_per_second = 0;
        /// It stays after the query has recovered.
        std::string last_error;
    };

    /// `list_ids` is called on the monitor's own thread. The engine outlives the monitor.
    QueryMonitor(Engine& engine, std::function<std::vector<std::string>()> list_ids);

    Trend trend(const std::string& id, const QueryStatus& now) const;

private:
    using Time = std::chrono::steady_clock::time_point;

    struct Sample {
        Time time;
        int64_t records_in = 0;
    };
    struct History {
        std::deque<Sample> samples;
        std::string last_error;
    };

    void sample(const std::vector<std::string>& ids);

    Engine& engine_;
    mutable std::mutex mutex_;
    Time sampled_at_ = std::chrono::steady_clock::now();
    std::map<std::string, History> histories_;
    std::jthread thread_;
};

}  // namespace weir
