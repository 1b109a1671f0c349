#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/engine.h"
#include "runtime/operator.h"
#include "runtime/stage.h"

namespace weir {

struct StoreInfo {
    std::string name;
    StoreKind kind = StoreKind::Plain;
};

/// One stage on one partition.
struct TaskId {
    size_t stage = 0;
    Partition partition{};

    auto operator<=>(const TaskId&) const = default;
};

/// A persistent query, cut into tasks, and the names of all that it keeps. Immutable.
class Query {
public:
    /// Builds the operators once, to learn their stores, and throws what they throw.
    explicit Query(QuerySpec spec);

    const QuerySpec& spec() const { return spec_; }
    const std::vector<Stage>& stages() const { return stages_; }
    const std::vector<StoreInfo>& stores(size_t stage) const { return stores_[stage]; }
    bool has_state() const;
    const std::vector<TaskId>& tasks() const { return tasks_; }

    /// Of what the last stage writes.
    const plan::Shape& table_shape() const { return stages_.back().top->shape; }
    /// For numbers from another server. Throws Error if there is no such task.
    Partition checked_partition(uint64_t stage, uint64_t partition) const;

    plan::ErrorPolicy error_policy() const;

    /// Of a ReadTopic, a Repartition or a WriteTopic.
    std::string topic_of(const plan::Step& step) const;
    std::string changelog_topic(const std::string& store) const;
    std::vector<TopicSpec> internal_topics() const;
    std::vector<std::string> written_topics() const;

    /// The group that shows its positions to lag tools.
    std::string lag_group() const;

    /// What the names of its local stores start with.
    std::string local_prefix() const { return name_ + "/"; }
    std::string local_store(const std::string& store, Partition partition) const;

    /// The key of the task's checkpoint in its slot.
    std::string task_key(TaskId task) const;
    /// Neighbouring partitions have neighbouring places, out of `count`: slots, or workers.
    int32_t place(TaskId task, int32_t count) const;

    /// The bytes of the query's cache that each one gets.
    struct CacheShares {
        size_t combiner = 0;
        size_t aggregate = 0;
    };
    CacheShares cache_shares(size_t workers) const;

private:
    QuerySpec spec_;
    /// The id, as a topic's name can hold it, and the incarnation.
    std::string name_;
    std::string prefix_;
    std::vector<Stage> stages_;
    std::vector<std::vector<StoreInfo>> stores_;
    std::vector<TaskId> tasks_;
};

}  // namespace weir
