#include "runtime/local_table.h"

#include <algorithm>

#include "core/text.h"
#include "core/value_codec.h"

namespace weir {
namespace {

bool has_lease(const Board& board) {
    return board.assignment && board.assignment->fence->is_current();
}

}  // namespace

std::vector<Partition> all_partitions(const Query& query) {
    std::vector<Partition> partitions;
    partitions.reserve(query.stages().back().partitions);
    for (int32_t i = 0; i < query.stages().back().partitions; ++i) {
        partitions.push_back(Partition{i});
    }
    return partitions;
}

TaskId table_task(const Query& query, Partition partition) {
    return {query.stages().size() - 1, partition};
}

std::optional<TableView> view_table(Board& board, const QueryRun& run,
                                    std::span<const Partition> partitions) {
    if (!has_lease(board)) {
        return std::nullopt;
    }
    TableView view{.now = board.query_clock().now()};
    view.checkpoints.reserve(partitions.size());
    for (const Partition partition : partitions) {
        const TaskStatus& status = run.tasks.at(table_task(run.query, partition));
        if (!view.checkpoints.emplace_back(status.committed)) {
            return std::nullopt;
        }
    }
    // A task that is open cannot have its stores dropped, and the mutex keeps it open.
    view.snapshot = board.database.snapshot();
    return view;
}

std::string explain_unreadable(const Board& board, const QueryRun& run,
                               std::span<const Partition> partitions) {
    if (!run.error.empty()) {
        return run.error;
    }
    if (!has_lease(board)) {
        return concat("the servers are sharing out their work, or ", board.broker.name(),
                      " does not answer");
    }
    for (const Partition partition : partitions) {
        if (!board.holds(run.query, table_task(run.query, partition))) {
            return concat("its partition ", number(partition), " is on another server");
        }
        if (const auto& progress = run.tasks.at(table_task(run.query, partition)).restoring) {
            return concat("its partition ", number(partition),
                          " is restoring, at changelog offset ", progress->position, " of ",
                          progress->end);
        }
    }
    return "a part of it is still being opened or restored";
}

MissingKeys read_table(const Query& query, const TableView& view, const TableRequest& request,
                       const RowsVisitor& visit) {
    TableScan scan(query, request.columns, visit);
    const std::vector<Partition>& partitions = request.partitions;
    const auto read_partition = [&](size_t i, std::optional<BytesView> key) {
        return scan.read(*view.snapshot, view.now, partitions[i], *view.checkpoints[i],
                         request.bounds, key);
    };

    std::vector<Bytes> missing;
    if (!request.bounds.keys) {
        for (size_t i = 0; i < partitions.size(); ++i) {
            if (!read_partition(i, std::nullopt)) {
                return std::nullopt;
            }
        }
        return missing;
    }
    UsualPartition usual(query);
    for (const Bytes& key : *request.bounds.keys) {
        const size_t first = std::ranges::find(partitions, usual.of(key)) - partitions.begin();
        bool has_found = false;
        for (size_t i = 0; !has_found && i < partitions.size(); ++i) {
            if (!read_partition((first + i) % partitions.size(), key)) {
                return std::nullopt;
            }
            has_found = scan.has_found();
        }
        if (!has_found) {
            missing.push_back(key);
        }
    }
    return missing;
}

UsualPartition::UsualPartition(const Query& query) : partitions_(query.stages().back().partitions) {
    const Stage& stage = query.stages().back();
    const plan::Step& input = *stage.inputs.front();
    const auto* read = std::get_if<plan::ReadTopic>(&input.action);
    const FormatSpec& format =
        read != nullptr ? read->topic.key : std::get<plan::Repartition>(input.action).key;
    if (partitions_ > 1 && input.shape.key == stage.top->shape.key) {
        width_ = format.columns.size();
        encoder_ = make_encoder(format);
    }
}

Partition UsualPartition::of(BytesView key) {
    if (!encoder_) {
        return {};
    }
    arena_.reset();
    serialized_.clear();
    ByteReader in(key);
    try {
        encoder_->encode({read_key(in, width_, arena_), width_}, serialized_);
    } catch (const DataError&) {
        return {};
    }
    return partition_for(serialized_, partitions_);
}

}  // namespace weir
