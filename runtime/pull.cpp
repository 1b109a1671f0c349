#include "runtime/pull.h"

#include <algorithm>

#include "core/text.h"
#include "core/value_codec.h"
#include "formats/format.h"
#include "runtime/detached_context.h"
#include "runtime/expression.h"
#include "runtime/mailbox.h"
#include "runtime/operators.h"
#include "runtime/outputs.h"
#include "runtime/table_reader.h"

namespace weir {
namespace {

/// Turns a table's change into the row that a ReadState asks for.
class ColumnPicker final : public Operator {
public:
    ColumnPicker(const plan::ReadState& read, Operator& next) : read_(read), next_(next) {}

    /// The partition of the changes that come next.
    void select(Partition partition) { partition_ = partition; }

    void push(Changes changes, Arena& arena) override {
        for (Change& change : changes) {
            auto* row = arena.make_array<Value>(read_.columns.size());
            std::ranges::transform(read_.columns, row, [&](const plan::Origin& origin) {
                return pick(origin, change);
            });
            change.row = row;
        }
        next_.push(changes, arena);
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

    const plan::ReadState& read_;
    Operator& next_;
    Partition partition_{};
};

/// Operators that keep no state, each pushing to the one that was added before it.
class Chain {
public:
    explicit Chain(Operator& last) : first_(&last) {}

    Operator& first() const { return *first_; }

    /// Adds the Filters and Projects from `top` down, and returns the step below them.
    const plan::Step& add_steps(const plan::Step& top, TaskContext& context) {
        for (const plan::Step* step = &top;; step = &step->inputs.front()) {
            const bool filters = std::holds_alternative<plan::Filter>(step->action);
            if (!filters && !std::holds_alternative<plan::Project>(step->action)) {
                return *step;
            }
            first_ =
                owned_.emplace_back((filters ? make_filter : make_project)(*step, context, *first_))
                    .get();
        }
    }

private:
    Operator* first_;
    std::vector<std::unique_ptr<Operator>> owned_;
};

KeyBounds evaluate_bounds(const plan::ReadState& read, const Settings& settings) {
    Arena arena;
    const auto encode = [&](std::span<const plan::Expr> columns) {
        Bytes key;
        for (const plan::Expr& column : columns) {
            Expression expression(column, settings);
            const Value value = expression.evaluate(nullptr, arena);
            put_key(key, {&value, 1});
        }
        return key;
    };
    KeyBounds bounds{.window_start = read.window_start, .window_end = read.window_end};
    if (read.keys) {
        std::vector<Bytes>& keys = bounds.keys.emplace();
        std::ranges::transform(*read.keys, std::back_inserter(keys), encode);
        std::ranges::sort(keys);
        keys.erase(std::ranges::unique(keys).begin(), keys.end());
    }
    if (read.lowest_key) {
        bounds.lowest = encode({&*read.lowest_key, 1});
    }
    if (read.highest_key) {
        bounds.past_highest = prefix_end(encode({&*read.highest_key, 1}));
    }
    return bounds;
}

/// A table's query, and the state of its last stage at one instant.
struct TableView {
    std::shared_ptr<QueryRun> run;
    std::vector<std::shared_ptr<const Checkpoint>> checkpoints;
    std::unique_ptr<StateSnapshot> snapshot;
};

TableView view_table(Board& board, const std::string& query_id) {
    constexpr std::chrono::seconds patience(10);
    TableView view;
    const auto is_whole = [&] {
        const auto found = board.queries.find(query_id);
        if (found == board.queries.end()) {
            throw Unavailable(
                concat("query ", query_id, ", which keeps the table, is not running"));
        }
        view = {found->second};
        for (const auto& [task, status] : view.run->tasks) {
            if (task.stage + 1 == view.run->query.stages().size()) {
                view.checkpoints.push_back(status.committed);
            }
        }
        return std::ranges::count(view.checkpoints, nullptr) == 0;
    };
    std::unique_lock lock(board.mutex);
    if (!board.changed.wait_for(lock, patience, is_whole)) {
        throw Unavailable(concat("the table of query ", query_id, " cannot be read yet: ",
                                 view.run->error.empty()
                                     ? "a part of it is still restoring, or is on another server"
                                     : view.run->error));
    }
    // A task that is open cannot have its stores dropped, and this keeps it open.
    view.snapshot = board.database.snapshot();
    return view;
}

/// Where Java's partitioner puts the key, which is as `put_key` wrote it.
int32_t usual_partition(const Query& query, BytesView key, int32_t partitions) {
    const plan::Step& input = *query.stages().back().inputs.front();
    const auto* read = std::get_if<plan::ReadTopic>(&input.action);
    const FormatSpec& format =
        read != nullptr ? read->topic.key : std::get<plan::Repartition>(input.action).key;
    if (partitions == 1 || input.shape.key != query.stages().back().top->shape.key) {
        return 0;
    }
    Arena arena;
    ByteReader in(key);
    const size_t width = format.columns.size();
    Bytes serialized;
    try {
        make_encoder(format)->encode({read_key(in, width, arena), width}, serialized);
    } catch (const Error&) {
        return 0;
    }
    return number(partition_for(serialized, partitions));
}

/// False if the client has gone.
bool await_room(RowSink& sink) {
    const auto mailbox = std::make_shared<Mailbox>();
    while (!sink.is_closed() && !sink.has_room([mailbox] { mailbox->wake(); })) {
        mailbox->wait(SteadyClock::now() + std::chrono::seconds(1));
        mailbox->collect();
    }
    return !sink.is_closed();
}

}  // namespace

void answer_pull_query(Board& board, const plan::Step& root, const Settings& settings,
                       RowSink& sink) {
    DetachedContext context("of a table's rows", settings);
    Delivery delivery(root, sink, context.counters());
    Chain own_steps(delivery);
    const auto& read =
        std::get<plan::ReadState>(own_steps.add_steps(root.inputs.front(), context).action);
    const KeyBounds bounds = evaluate_bounds(read, settings);

    const TableView view = view_table(board, read.query_id);
    const Query& query = view.run->query;
    DetachedContext table_context(read.query_id, query.spec().settings);
    ColumnPicker picker(read, own_steps.first());
    Chain table_steps(picker);
    const plan::Step& stored = table_steps.add_steps(*query.stages().back().top, table_context);

    Arena arena;
    std::vector<Change> changes;
    const auto push = [&] {
        table_steps.first().push(changes, arena);
        changes.clear();
        arena.reset();
        return !delivery.is_at_limit();
    };
    constexpr size_t batch = 256;
    bool has_found = false;
    TableReader reader(stored, table_context, *view.snapshot, bounds, arena, [&](auto& change) {
        has_found = true;
        changes.push_back(change);
        return changes.size() < batch || (push() && await_room(sink));
    });
    const auto partitions = static_cast<int32_t>(view.checkpoints.size());
    const auto read_partition = [&](int32_t partition, std::optional<BytesView> key) {
        const auto& notes = view.checkpoints[partition]->notes;
        const auto note = notes.find(reader.store());
        picker.select(Partition{partition});
        return reader.read(query.local_store(reader.store(), Partition{partition}),
                           note == notes.end() ? BytesView() : note->second, key) &&
               push();
    };
    try {
        bool goes_on = true;
        for (int32_t partition = 0; !bounds.keys && goes_on && partition < partitions;
             ++partition) {
            goes_on = read_partition(partition, std::nullopt);
        }
        for (const Bytes& key : bounds.keys.value_or(std::vector<Bytes>())) {
            // Whoever wrote the source topic may have had another partitioner, so a key that is not
            // in its usual partition is looked for in the others.
            const int32_t usual = usual_partition(query, key, partitions);
            has_found = false;
            for (int32_t i = 0; goes_on && !has_found && i < partitions; ++i) {
                goes_on = read_partition((usual + i) % partitions, key);
            }
        }
    } catch (const std::exception& error) {
        sink.finish(QueryEnd::Failed, error.what());
        return;
    }
    sink.finish(delivery.is_at_limit() ? QueryEnd::LimitReached : QueryEnd::Complete, "");
}

}  // namespace weir
