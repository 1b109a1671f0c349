#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/arena.h"
#include "rest/service.h"

// Records as the topic routes take and give them.
namespace weir::rest {

/// How the bytes of keys, values and headers' values stand in JSON.
enum class RecordEncoding : uint8_t {
    Plain,  ///< a string stands for its text, and anything else for its own JSON
    Base64,
};

/// Reads an array of records, whose bytes go into `arena`. Throws Error, naming the one at fault.
std::vector<TopicRecord> read_records(std::string_view body, RecordEncoding encoding, Arena& arena);

void append_record(std::string& out, const TopicRecord& record, RecordEncoding encoding);

}  // namespace weir::rest
