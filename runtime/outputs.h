#pragma once

#include <memory>
#include <string>

#include "broker/broker.h"
#include "core/row_sink.h"
#include "runtime/query_counters.h"
#include "runtime/stage.h"
#include "runtime/time_keeper.h"

// The operators at the end of a task.
namespace weir {

/// For a stage with no output.
class Discard final : public Operator {
public:
    void push(Changes /*changes*/, Arena& /*arena*/) override {}
};

/// For a WriteTopic. A record beyond the topic's limits is rejected.
std::unique_ptr<Operator> make_topic_sink(const plan::Step& step, TaskContext& task, Writer& writer,
                                          Partition own, const TopicLimits& limits);

/// The same for a LATE ROWS stream, whose records are not the query's results.
std::unique_ptr<Operator> make_late_sink(const plan::Topic& topic, const plan::Shape& shape,
                                         TaskContext& task, Writer& writer, Partition own,
                                         const TopicLimits& limits);

/// Writes a Repartition. Before an aggregate, a stage's tasks on one worker share it, since a
/// combiner for each of many partitions would combine almost nothing.
class Outbox : public Operator {
public:
    /// Tells which task's changes come next.
    virtual void select(Partition sender, TaskContext& task) = 0;
    /// The mark goes to every partition, behind all the changes so far, by `flush` at the latest.
    virtual void report(Partition sender, const LaneMark& mark) = 0;
    /// Whether it wants one change for all the hopping windows of a row: see `Change`.
    virtual bool takes_slices() const = 0;
};

struct OutboxOptions {
    std::string topic;
    /// With 0, nothing is combined.
    size_t cache_bytes = 0;
    plan::OnError on_error = plan::OnError::Skip;
};

std::unique_ptr<Outbox> make_outbox(const Stage& stage, const OutboxOptions& options,
                                    const Settings& settings, const Clock& clock, Writer& writer);

/// For a Deliver.
class Delivery final : public Operator {
public:
    Delivery(const plan::Step& step, RowSink& sink, QueryCounters& counters);

    void push(Changes changes, Arena& arena) override;
    bool is_at_limit() const { return left_ == 0; }

private:
    Row tombstone(const Change& change, Arena& arena) const;

    const plan::Deliver& action_;
    bool is_table_;
    RowSink& sink_;
    QueryCounters& counters_;
    int64_t left_;
    std::vector<ResultRow> rows_;
};

/// Keeps a table's rows until the input is finished, and then pushes the last of each key, in the
/// order of key and window.
std::unique_ptr<Operator> make_final_rows(const std::string& store, const plan::Shape& shape,
                                          TaskContext& task, const InputProgress& inputs,
                                          Operator& next);

}  // namespace weir
