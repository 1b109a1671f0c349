#pragma once

#include <map>
#include <vector>

#include "runtime/memory_store.h"
#include "runtime/query.h"
#include "runtime/query_counters.h"

namespace weir {

/// The context of operators outside any task: those of a pull query, and those that are built only
/// to learn their stores. Its stores are in memory.
class DetachedContext final : public TaskContext {
public:
    DetachedContext(const std::string& query_id, const Settings& settings)
        : settings_(settings), counters_(query_id) {}

    const std::vector<StoreInfo>& stores() const { return stores_; }
    QueryCounters& counters() override { return counters_; }

    StateStore& store(const std::string& name, StoreKind kind) override;
    Bytes& note(const std::string& name) override { return notes_[name]; }
    void mark_dirty() override {}
    const Settings& settings() const override { return settings_; }
    const Clock& clock() const override { return system_clock(); }
    void count_late(int64_t /*rows*/) override {}
    void reject(const BadRow& bad) override { counters_.count_bad(bad.cause); }

private:
    const Settings& settings_;
    QueryCounters counters_;
    std::vector<StoreInfo> stores_;
    std::map<std::string, MemoryStore> contents_;
    std::map<std::string, Bytes> notes_;
};

}  // namespace weir
