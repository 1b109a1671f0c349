#include "runtime/local_table.h"

#include <algorithm>

#include "core/text.h"
#include "core/value_codec.h"
#include "formats/format.h"
#include "runtime/detached_context.h"
#include "runtime/step_chain.h"

namespace weir {
namespace {

/// Turns a table's changes into the rows that a request asks for.
class ColumnPicker final : public Operator {
public:
    ColumnPicker(std::span<const plan::Origin> columns, const RowsVisitor& visit)
        : columns_(columns), visit_(visit) {}

    /// The partition of the changes that come next.
    void select(Partition partition) { partition_ = partition; }
    bool goes_on() const { return goes_on_; }

    void push(Changes changes, Arena& arena) override {
        for (Change& change : changes) {
            auto* row = arena.make_array<Value>(columns_.size());
            std::ranges::transform(
                columns_, row, [&](const plan::Origin& origin) { return pick(origin, change); });
            change.row = row;
        }
        goes_on_ = goes_on_ && visit_(changes, arena);
    }

private:
    Value pick(const plan::Origin& origin, const Change& change) const {
        using Kind = plan::Origin::Kind;
        switch (origin.kind) {
            case Kind::Key:
                return change.key[origin.index];
            case Kind::Value:
                return change.row[origin.index];
            case Kind::Timestamp:
                return Value::bigint(change.timestamp);
            case Kind::Partition:
                return Value::integer(number(partition_));
            case Kind::WindowStart:
                return Value::bigint(change.window_start);
            case Kind::WindowEnd:
                return Value::bigint(change.window_end);
            default:
                return {};
        }
    }

    std::span<const plan::Origin> columns_;
    const RowsVisitor& visit_;
    Partition partition_{};
    bool goes_on_ = true;
};

}  // namespace

TaskId table_task(const Query& query, Partition partition) {
    return {query.stages().size() - 1, partition};
}

std::optional<TableView> view_table(Board& board, const QueryRun& run,
                                    std::span<const Partition> partitions) {
    if (!board.assignment || !board.assignment->fence->is_current()) {
        return std::nullopt;
    }
    TableView view;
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
    if (!board.assignment || !board.assignment->fence->is_current()) {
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
    DetachedContext context(query.spec().id, query.spec().settings);
    ColumnPicker picker(request.columns, visit);
    StepChain steps(picker);
    const plan::Step& stored = steps.add_steps(*query.stages().back().top, context);

    Arena arena;
    std::vector<Change> changes;
    const auto push = [&] {
        if (!changes.empty()) {
            steps.first().push(changes, arena);
            changes.clear();
            arena.reset();
        }
        return picker.goes_on();
    };
    constexpr size_t batch = 256;
    bool has_found = false;
    TableReader reader(stored, context, *view.snapshot, request.bounds, arena, [&](auto& change) {
        has_found = true;
        changes.push_back(change);
        return changes.size() < batch || push();
    });
    const std::vector<Partition>& partitions = request.partitions;
    const auto read_partition = [&](size_t i, std::optional<BytesView> key) {
        const auto& notes = view.checkpoints[i]->notes;
        const auto note = notes.find(reader.store());
        picker.select(partitions[i]);
        return reader.read(query.local_store(reader.store(), partitions[i]),
                           note == notes.end() ? BytesView() : note->second, key) &&
               push();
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
    for (const Bytes& key : *request.bounds.keys) {
        const size_t first =
            partitions.size() == 1
                ? 0
                : std::ranges::find(partitions, usual_partition(query, key)) - partitions.begin();
        has_found = false;
        for (size_t i = 0; !has_found && i < partitions.size(); ++i) {
            if (!read_partition((first + i) % partitions.size(), key)) {
                return std::nullopt;
            }
        }
        if (!has_found) {
            missing.push_back(key);
        }
    }
    return missing;
}

Partition usual_partition(const Query& query, BytesView key) {
    const Stage& stage = query.stages().back();
    const plan::Step& input = *stage.inputs.front();
    const auto* read = std::get_if<plan::ReadTopic>(&input.action);
    const FormatSpec& format =
        read != nullptr ? read->topic.key : std::get<plan::Repartition>(input.action).key;
    if (stage.partitions == 1 || input.shape.key != stage.top->shape.key) {
        return {};
    }
    Arena arena;
    ByteReader in(key);
    const size_t width = format.columns.size();
    Bytes serialized;
    try {
        make_encoder(format)->encode({read_key(in, width, arena), width}, serialized);
    } catch (const Error&) {
        return {};
    }
    return partition_for(serialized, stage.partitions);
}

}  // namespace weir
