#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "core/clock.h"
#include "planner/plan.h"

namespace weir {

/// The time of queries under `weir test`: a clock that stands still until it is set, and for each
/// topic a watermark that holds without any row. Any thread may call it.
class ManualTime final : public Clock {
public:
    explicit ManualTime(int64_t start) : now_(start) {}

    int64_t now() const override { return now_; }
    void set_clock(int64_t now) { now_ = now; }

    /// `no_time` unless one was set.
    int64_t watermark(const std::string& topic) const;
    /// The lowest among the streams that are read below the step.
    int64_t watermark_below(const plan::Step& step) const;
    void set_watermark(const std::string& topic, int64_t time);

private:
    std::atomic<int64_t> now_;
    mutable std::mutex mutex_;
    std::map<std::string, int64_t> watermarks_;
};

}  // namespace weir
