#include "runtime/query_counters.h"

#include "core/log.h"

namespace weir {

void QueryCounters::count_bad(std::string_view cause) {
    constexpr int64_t most_lines = 100;
    constexpr std::chrono::seconds period(10);
    const std::scoped_lock lock(mutex_);
    ++bad_records_;
    last_bad_record_ = cause;
    if (const auto now = std::chrono::steady_clock::now(); now >= period_end_) {
        period_end_ = now + period;
        logged_in_period_ = 0;
    }
    if (++logged_in_period_ <= most_lines) {
        logging::warn("query ", query_id_, ": bad record ", bad_records_, ": ", cause);
    } else if (logged_in_period_ == most_lines + 1) {
        logging::warn("query ", query_id_, ": further bad records are counted but not logged, for ",
                      "up to ", period.count(), " seconds");
    }
}

void QueryCounters::count_late(int64_t rows) {
    const int64_t before = late_rows_.fetch_add(rows);
    if (rows != 0 && (before == 0 || concat(before).size() != concat(before + rows).size())) {
        logging::warn("query ", query_id_, " has dropped ", before + rows,
                      " rows that came after their window's grace period");
    }
}

void QueryCounters::show_wait(const std::shared_ptr<const std::string>& cause) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(waits_, [](const auto& wait) { return wait.expired(); });
    if (waits_.empty()) {
        logging::warn("query ", query_id_, " is ", *cause);
    }
    waits_.emplace_back(cause);
}

std::string QueryCounters::wait_cause() const {
    const std::scoped_lock lock(mutex_);
    for (const auto& wait : waits_) {
        if (const auto cause = wait.lock()) {
            return *cause;
        }
    }
    return {};
}

void QueryCounters::copy_to(QueryStatus& status) const {
    status.error = wait_cause();
    status.records_in = records_in;
    status.records_out = records_out;
    status.late_rows = late_rows_;
    const std::scoped_lock lock(mutex_);
    status.bad_records = bad_records_;
    status.last_bad_record = last_bad_record_;
}

}  // namespace weir
