#pragma once

#include <string>
#include <vector>

#include "broker/broker.h"
#include "core/arena.h"
#include "core/memory_budget.h"

namespace weir {

/// The same record, with its bytes and headers in the arena.
Record copy_record(const Record& record, Arena& memory);

/// Gathers the records for one topic, so that the writer is called once a batch.
class RecordBuffer {
public:
    RecordBuffer(Writer& writer, std::string topic, int32_t partitions)
        : writer_(writer), where_{std::move(topic)}, partitions_(partitions) {}

    /// Copies the record, and sends what has gathered if that is enough.
    void add(Partition partition, const Record& record);
    /// As `add`, but `fill(record, memory)` makes it in place, with its bytes in that arena.
    template <typename Fill>
    void make(Partition partition, const Fill& fill) {
        fill(partitions_[number(partition)].emplace_back(), memory_);
        count_record();
    }
    /// Sends the rest, and frees its memory.
    void send();

private:
    void count_record();
    void write();

    Writer& writer_;
    TopicPartition where_;
    std::vector<std::vector<Record>> partitions_;
    Arena memory_;
    size_t count_ = 0;
    MemoryClaim claim_{MemoryUse::Caches};
};

}  // namespace weir
