#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/bad_record.h"
#include "runtime/output_limits.h"
#include "runtime/record_buffer.h"

namespace weir {

/// Writes one task's bad records into its transaction.
///
/// A batch meets its operators one after the other, so its letters are gathered and then written in
/// the order of their offsets, each record's once. The batch's size then never shows.
class DeadLetters {
public:
    DeadLetters(std::string query_id, const std::string& topic, const OutputLimits& limits,
                Writer& writer, Partition own);

    void add(const BadRow& bad);

    /// Call it before any input decodes more, and before each commit. Returns what it wrote.
    std::vector<BadRecord> send(int64_t now);

private:
    void write(const BadRecord& bad, int64_t now);

    std::string query_id_;
    TopicLimits limits_;
    Partition partition_;
    RecordBuffer buffer_;
    /// By the source, its partition and offset, and the record as it was decoded.
    std::map<std::tuple<std::string_view, Partition, Offset, uintptr_t>, BadRecord> originals_;
    std::vector<BadRecord> results_;
};

}  // namespace weir
