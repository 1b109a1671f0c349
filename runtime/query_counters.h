#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/engine.h"

namespace weir {

/// What a query has done on this server. Any thread may call it.
class QueryCounters {
public:
    explicit QueryCounters(std::string query_id) : query_id_(std::move(query_id)) {}

    std::atomic<int64_t> records_in = 0;
    std::atomic<int64_t> records_out = 0;
    std::atomic<int64_t> restored_records = 0;

    /// Every one is counted. A flood of them is logged only in part, and the log says so.
    void count_bad(std::string_view cause);

    /// The log tells of the first, and again each time the count has grown tenfold.
    void count_late(int64_t rows);

    /// See TaskContext. The log tells when the query starts to wait.
    void show_wait(const std::shared_ptr<const std::string>& cause);
    /// Empty unless some task waits.
    std::string wait_cause() const;

    void copy_to(QueryStatus& status) const;

private:
    std::string query_id_;
    std::atomic<int64_t> late_rows_ = 0;
    mutable std::mutex mutex_;
    std::vector<std::weak_ptr<const std::string>> waits_;
    int64_t bad_records_ = 0;
    std::string last_bad_record_;
    std::chrono::steady_clock::time_point period_end_;
    int64_t logged_in_period_ = 0;
};

}  // namespace weir
