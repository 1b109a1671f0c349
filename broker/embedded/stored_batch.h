#pragma once

#include <vector>

#include "broker/record.h"
#include "core/arena.h"

// A stored batch is a BatchHead and then its records. Its key ends with its last offset.
namespace weir::embedded {

struct BatchHead {
    /// What the records' offsets count from.
    Offset base{};
    uint64_t records = 0;
    int64_t appended_at = 0;
    /// When compaction first spared a tombstone here, or 0.
    int64_t cleaned_at = 0;

    Bytes encode() const;
    static BatchHead decode(ByteReader& in);
};

/// Records as they follow a head.
class BatchBody {
public:
    /// `distance` is that of the record's offset from the base.
    void add(const Record& record, uint64_t distance);

    BytesView bytes() const { return bytes_; }
    uint64_t records() const { return records_; }

private:
    Bytes bytes_;
    uint64_t records_ = 0;
    int64_t timestamp_ = 0;
};

/// Appends a stored batch's records to `out`. They point into `stored`, and their headers lie in
/// `arena`.
BatchHead decode_batch(BytesView stored, std::vector<Record>& out, Arena& arena);

}  // namespace weir::embedded
