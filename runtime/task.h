#pragma once

#include <optional>

#include "runtime/input_merge.h"
#include "runtime/pipeline.h"
#include "runtime/query_counters.h"

namespace weir {

/// Inputs, operators and the state between commits: what the tasks of all kinds of query share. One
/// worker's thread owns it.
class Task : public TaskContext {
public:
    /// Does a bounded amount of work. False if there was none to do.
    bool step(Arena& arena);

    bool is_dirty() const { return is_dirty_; }
    bool is_behind() const { return has_work_ || inputs_.is_behind(); }

    /// How long after the last commit the next one is due.
    std::chrono::milliseconds commit_interval(bool is_catching_up) const;

    void mark_dirty() final { is_dirty_ = true; }
    const Settings& settings() const final { return settings_; }
    const Clock& clock() const final { return clock_; }
    void show_wait(const std::shared_ptr<const std::string>& cause) final {
        counters_.show_wait(cause);
    }
    void count_late(int64_t rows) final { late_rows_ += rows; }
    void count_bad(std::string_view cause) final { counters_.count_bad(cause); }

protected:
    Task(const Settings& settings, const Clock& clock, QueryCounters& counters, size_t lanes);

    /// Call it once all inputs are added.
    void wire(const Stage& stage, Operator& output, size_t cache_bytes);
    /// Empties the operators' caches, and passes the counts on.
    void flush_operators(Arena& arena);

    bool has_work() const { return has_work_; }

    InputMerge inputs_;
    std::optional<Pipeline> pipeline_;
    bool is_dirty_ = false;

private:
    const Settings& settings_;
    const Clock& clock_;
    QueryCounters& counters_;
    std::chrono::milliseconds interval_;
    std::chrono::milliseconds catch_up_interval_;
    int64_t late_rows_ = 0;
    // What the last commit left to do is not known until the operators are asked.
    bool has_work_ = true;
};

}  // namespace weir
