#pragma once

#include <string>
#include <vector>

#include "runtime/operator.h"
#include "runtime/watermark.h"

namespace weir {

/// What a task knows of its inputs. A task of a persistent query is one lane. That of a push or
/// pull query has a lane for each partition.
class InputProgress {
public:
    virtual ~InputProgress() = default;

    virtual size_t lanes() const = 0;
    /// All that the lane's inputs hold, and their upstream tasks too, has been processed.
    virtual bool is_at_end(size_t lane) const = 0;
    /// No more input will come.
    virtual bool is_finished() const = 0;
    /// The lowest watermark of the task's repartitioned streams, or the end of time.
    virtual int64_t upstream_watermark() const = 0;
};

/// Stands before a window or a repartition. Keeps each lane's latest timestamp, notices idle lanes,
/// and stamps each change with its lane's time and the watermark.
class TimeKeeper final : public Operator {
public:
    TimeKeeper(const std::string& name, TaskContext& task, const InputProgress& inputs,
               Operator& next);

    void push(Changes changes, Arena& arena) override;
    bool work(Arena& arena) override;
    void flush(Arena& arena) override;

    const Watermark& watermark() const { return watermark_; }

private:
    struct Lane {
        /// After a repartition, the lane's time is also held to the watermark upstream.
        int64_t latest = no_time;
        int64_t active_at = 0;
        bool had_rows = false;
    };

    TaskContext& task_;
    const InputProgress& inputs_;
    Operator& next_;
    Bytes& watermark_note_;
    Bytes& latest_note_;
    Watermark watermark_;
    std::vector<Lane> lanes_;
    int64_t idle_timeout_;
    bool is_announced_ = false;
};

}  // namespace weir
