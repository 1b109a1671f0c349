#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/metrics.h"
#include "runtime/engine.h"

namespace weir {

/// What a query has done on this server, for SHOW QUERIES and /metrics. Any thread may call it.
class QueryCounters {
public:
    explicit QueryCounters(std::string query_id) : query_id_(std::move(query_id)) {}

    Counter records_in = 0;
    Counter records_out = 0;
    Counter restored_records = 0;
    Counter dead_letters = 0;
    Counter expired_rows = 0;
    Counter unordered_rows = 0;
    Counter cache_hits = 0;
    Counter cache_misses = 0;
    Counter backpressure_micros = 0;
    Histogram commit_seconds{Histogram::seconds};
    Histogram window_rows{Histogram::amounts};
    Histogram window_delay_seconds{Histogram::long_seconds};
    /// The lowest part counts, and none that is still `no_time`.
    Gauge watermark;
    /// The parts add up.
    Gauge open_window_rows;

    /// Every one is counted. A flood of them is logged only in part, and the log says so.
    void count_bad(std::string_view cause);

    /// The log tells of the first, and again each time the count has grown tenfold.
    void count_late(int64_t rows);

    /// See TaskContext. The log tells when the query starts to wait.
    void show_wait(const std::shared_ptr<const std::string>& cause);
    /// Empty unless some task waits.
    std::string wait_cause() const;

    /// The instruments of the user's own code, made at the first call with a name. They live as
    /// long as this object. Throws DataError if a query asks for too many names.
    Counter& user_counter(const std::string& name);
    Histogram& user_histogram(const std::string& name);

    void copy_to(QueryStatus& status) const;
    void write(MetricsPage& page) const;

private:
    void check_room_for(const std::string& name) const;

    std::string query_id_;
    Counter late_rows_ = 0;
    mutable std::mutex mutex_;
    std::vector<std::weak_ptr<const std::string>> waits_;
    int64_t bad_records_ = 0;
    std::string last_bad_record_;
    std::chrono::steady_clock::time_point period_end_;
    int64_t logged_in_period_ = 0;
    std::map<std::string, Counter> user_counters_;
    std::map<std::string, Histogram> user_histograms_;
};

}  // namespace weir
