#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "formats/format.h"
#include "runtime/board.h"
#include "runtime/table_scan.h"

// Reads the partitions of a table that this server holds.
namespace weir {

/// Where in a query the rows are kept: in its table, or as the state of its processor.
struct TablePlace {
    size_t stage = 0;
    /// Null for the table.
    const plan::Step* process = nullptr;
};

/// Throws Error if the query has no processor.
TablePlace place_of(const Query& query, bool of_processor);

/// What a pull query wants from some of a table's partitions.
struct TableRequest {
    TablePlace place;
    std::span<const plan::Origin> columns;
    KeyBounds bounds;
    std::vector<Partition> partitions;
};

/// The keys of a request that none of its partitions has. None if the visitor ended the read.
using MissingKeys = std::optional<std::vector<Bytes>>;

/// The state of some of a table's partitions at one instant.
struct TableView {
    /// One for each of the request's partitions.
    std::vector<std::shared_ptr<const Checkpoint>> checkpoints;
    std::unique_ptr<StateSnapshot> snapshot;
    /// On the clock of TTLs.
    int64_t now = 0;
};

std::vector<Partition> all_partitions(const Query& query, size_t stage);

/// None unless all the partitions run here, and no other server can have taken them over. The
/// caller has the board's mutex.
std::optional<TableView> view_table(Board& board, const QueryRun& run, size_t stage,
                                    std::span<const Partition> partitions);

/// Why `view_table` gives none. The caller has the board's mutex.
std::string explain_unreadable(const Board& board, const QueryRun& run, size_t stage,
                               std::span<const Partition> partitions);

MissingKeys read_table(const Query& query, const TableView& view, const TableRequest& request,
                       const RowsVisitor& visit);

/// Where Java's partitioner puts a table's keys. Whoever wrote the source topic may
/// have had another partitioner, so a key that is not there may be in any other.
class UsualPartition {
public:
    UsualPartition(const Query& query, TablePlace place);

    /// The key is as `put_key` wrote it.
    Partition of(BytesView key);

private:
    int32_t partitions_;
    size_t width_ = 0;
    /// Null if no partition is likelier than the first.
    std::unique_ptr<Encoder> encoder_;
    Arena arena_;
    Bytes serialized_;
};

}  // namespace weir
