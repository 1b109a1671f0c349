#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/table_scan.h"

namespace weir::processor {

/// Reads a processor's committed state for a pull query: a row for each key that has any. Its
/// values are one for each variable, and then a map of the timers.
class StateReader {
public:
    /// `step` is the query's Process. The arguments outlive it.
    StateReader(const Query& query, const plan::Step& step, std::span<const plan::Origin> columns,
                const RowsVisitor& visit);

    /// As those of TableScan.
    bool read(StateSnapshot& snapshot, int64_t now, Partition partition,
              const Checkpoint& committed, const KeyBounds& bounds, std::optional<BytesView> key);
    bool has_found() const { return has_found_; }

private:
    bool take(BytesView entry, BytesView stored);
    bool finish_key();
    Value whole(size_t index) const;

    const Query& query_;
    const plan::Process& process_;
    std::span<const plan::Origin> columns_;
    const RowsVisitor& visit_;
    int64_t now_ = 0;
    bool has_found_ = false;

    // Of the key in hand. Its bytes are empty if there is none.
    Bytes key_bytes_;
    const Value* key_ = nullptr;
    /// For each of the row's values. A map has two for each entry.
    std::vector<std::vector<Value>> items_;
    Arena arena_;
};

}  // namespace weir::processor
