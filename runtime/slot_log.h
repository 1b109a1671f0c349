#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "broker/read_range.h"
#include "runtime/checkpoint.h"

namespace weir {

/// The checkpoints in the slot topic, as far as they have been read. For one thread.
class SlotLog {
public:
    SlotLog(Broker& broker, std::string topic) : broker_(broker), topic_(std::move(topic)) {}

    /// Waits out the open transactions of the slots' earlier owners, and reads to the end.
    void catch_up(std::span<const Partition> slots, bool is_transactional, RangeReader& reader,
                  const std::stop_token& stop);

    /// Empty for a task that has never committed.
    Checkpoint find(const std::string& task_key) const;

private:
    Broker& broker_;
    std::string topic_;
    std::map<Partition, Offset> read_to_;
    std::map<std::string, Bytes, std::less<>> checkpoints_;
};

}  // namespace weir
