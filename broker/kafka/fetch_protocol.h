#pragma once

#include <deque>

#include "broker/record.h"

// Version 4 of Kafka's Fetch, for one partition: the one version that every broker with
// transactions speaks.
namespace weir::kafka {

/// With its length in front. It asks for committed records, and for an answer at once.
Bytes encode_fetch(std::string_view client_id, const TopicPartition& where, Offset from);

/// Without the length in front, and with `RecordBatch::padding` bytes after `size`.
struct FetchResponse {
    std::unique_ptr<char[]> bytes;
    size_t size = 0;
};

struct Fetched {
    /// Their records point into the response.
    std::deque<std::shared_ptr<const RecordBatch>> batches;
    /// There are further committed records.
    bool more = false;
};

/// Throws Error for all but a plain success: an error code, compression, an old format, damage.
Fetched decode_fetch(FetchResponse response, Offset from);

}  // namespace weir::kafka
