#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/checkpoint.h"
#include "runtime/detached_context.h"
#include "runtime/step_chain.h"
#include "runtime/table_reader.h"

namespace weir {

/// Gets changes whose rows have the request's columns, and nothing else. False ends the read.
using RowsVisitor = std::function<bool(Changes rows, Arena& arena)>;

/// Turns the stored rows of a query's table into the columns that a pull query asks for. It serves
/// any number of reads, one at a time.
class TableScan final : private Operator {
public:
    /// The query and the columns outlive it.
    TableScan(const Query& query, std::span<const plan::Origin> columns, RowsVisitor visit);

    /// Reads one key, or with none all within the bounds. False if the visitor ended the read.
    bool read(StateSnapshot& snapshot, int64_t now, Partition partition,
              const Checkpoint& committed, const KeyBounds& bounds, std::optional<BytesView> key);

    /// Whether the last read met a stored row, which HAVING may still have held back.
    bool has_found() const { return has_found_; }

private:
    bool take(const Change& change);
    bool pass_on();
    void push(Changes changes, Arena& arena) override;
    Value pick(const plan::Origin& origin, const Change& change) const;

    const Query& query_;
    std::span<const plan::Origin> columns_;
    RowsVisitor visit_;
    DetachedContext context_;
    StepChain steps_{*this};
    Arena arena_;
    TableReader reader_;
    std::vector<Change> stored_;
    Partition partition_{};
    bool has_found_ = false;
    bool goes_on_ = true;
};

}  // namespace weir
