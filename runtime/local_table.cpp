#include "runtime/local_table.h"

#include <algorithm>

#include "core/text.h"
#include "core/value_codec.h"
#include "runtime/processor/state_reader.h"

namespace weir {
namespace {

bool has_lease(const Board& board) {
    return board.assignment && board.assignment->fence->is_current();
}

/// Within the stage of which `step` is a part.
const plan::Step* find_process(const plan::Step& step) {
    if (std::holds_alternative<plan::Process>(step.action)) {
        return &step;
    }
    if (!std::holds_alternative<plan::Repartition>(step.action)) {
        for (const plan::Step& input : step.inputs) {
            if (const plan::Step* found = find_process(input)) {
                return found;
            }
        }
    }
    return nullptr;
}

template <typename Scan>
MissingKeys read_with(Scan& scan, const Query& query, const TableView& view,
                      const TableRequest& request) {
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
    UsualPartition usual(query, request.place);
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

}  // namespace

TablePlace place_of(const Query& query, bool of_processor) {
    if (!of_processor) {
        return {.stage = query.stages().size() - 1};
    }
    for (size_t stage = 0; stage < query.stages().size(); ++stage) {
        if (const plan::Step* process = find_process(*query.stages()[stage].top)) {
            return {stage, process};
        }
    }
    throw Error(concat("query ", query.spec().id, " runs no processor"));
}

std::vector<Partition> all_partitions(const Query& query, size_t stage) {
    std::vector<Partition> partitions;
    partitions.reserve(query.stages()[stage].partitions);
    for (int32_t i = 0; i < query.stages()[stage].partitions; ++i) {
        partitions.push_back(Partition{i});
    }
    return partitions;
}

std::optional<TableView> view_table(Board& board, const QueryRun& run, size_t stage,
                                    std::span<const Partition> partitions) {
    if (!has_lease(board)) {
        return std::nullopt;
    }
    TableView view{.now = board.query_clock().now()};
    view.checkpoints.reserve(partitions.size());
    for (const Partition partition : partitions) {
        const TaskStatus& status = run.tasks.at({stage, partition});
        if (!view.checkpoints.emplace_back(status.readable)) {
            return std::nullopt;
        }
    }
    // A task that is open cannot have its stores dropped, and the mutex keeps it open.
    view.snapshot = board.database.snapshot();
    return view;
}

std::string explain_unreadable(const Board& board, const QueryRun& run, size_t stage,
                               std::span<const Partition> partitions) {
    if (!run.error.empty()) {
        return run.error;
    }
    if (!has_lease(board)) {
        return concat("the servers are sharing out their work, or ", board.broker.name(),
                      " does not answer");
    }
    for (const Partition partition : partitions) {
        if (!board.holds(run.query, {stage, partition})) {
            return concat("its partition ", number(partition), " is on another server");
        }
        if (const auto& progress = run.tasks.at({stage, partition}).restoring) {
            return concat("its partition ", number(partition),
                          " is restoring, at changelog offset ", progress->position, " of ",
                          progress->end);
        }
    }
    return "a part of it is still being opened or restored";
}

MissingKeys read_table(const Query& query, const TableView& view, const TableRequest& request,
                       const RowsVisitor& visit) {
    if (const plan::Step* process = request.place.process) {
        processor::StateReader reader(query, *process, request.columns, visit);
        return read_with(reader, query, view, request);
    }
    TableScan scan(query, request.columns, visit);
    return read_with(scan, query, view, request);
}

UsualPartition::UsualPartition(const Query& query, TablePlace place)
    : partitions_(query.stages()[place.stage].partitions) {
    const Stage& stage = query.stages()[place.stage];
    const plan::Step& keeper = place.process != nullptr ? *place.process : *stage.top;
    const plan::Step& input = *stage.inputs.front();
    const auto* read = std::get_if<plan::ReadTopic>(&input.action);
    const FormatSpec& format =
        read != nullptr ? read->topic.key : std::get<plan::Repartition>(input.action).key;
    if (partitions_ > 1 && input.shape.key == keeper.shape.key) {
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
