#include "runtime/slot_log.h"

namespace weir {

void SlotLog::catch_up(std::span<const Partition> slots, bool is_transactional, RangeReader& reader,
                       const std::stop_token& stop) {
    std::vector<TopicPartition> partitions;
    for (const Partition slot : slots) {
        partitions.push_back({topic_, slot});
    }
    if (is_transactional) {
        // The group has the name of its topic.
        broker_.await_transactions(topic_, partitions);
    }
    for (const auto& [where, end] : broker_.end_offsets(partitions)) {
        const auto known = read_to_.find(where.partition);
        const auto from = known == read_to_.end() ? std::nullopt : std::optional(known->second);
        if (from.value_or(Offset{}) >= end) {
            continue;
        }
        const auto visit = [&](std::span<const Record> records, Offset /*next*/) {
            for (const Record& record : records) {
                const std::string key(record.key.value_or(""));
                if (record.value) {
                    checkpoints_[key] = *record.value;
                } else {
                    checkpoints_.erase(key);
                }
            }
            return true;
        };
        if (!reader.read({where, from, end}, visit, stop)) {
            throw Unavailable("the server is shutting down");
        }
        read_to_[where.partition] = end;
    }
}

Checkpoint SlotLog::find(const std::string& task_key) const {
    const auto found = checkpoints_.find(task_key);
    return found == checkpoints_.end() ? Checkpoint{} : Checkpoint::load(found->second);
}

}  // namespace weir
