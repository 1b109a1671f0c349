#include "runtime/table_scan.h"

#include <algorithm>
#include <utility>

namespace weir {

TableScan::TableScan(const Query& query, std::span<const plan::Origin> columns, RowsVisitor visit)
    : query_(query),
      columns_(columns),
      visit_(std::move(visit)),
      context_(query.spec().id, query.spec().settings),
      reader_(steps_.add_steps(*query.stages().back().top, context_), context_, arena_,
              [this](const Change& change) { return take(change); }) {}

bool TableScan::read(StateSnapshot& snapshot, int64_t now, Partition partition,
                     const Checkpoint& committed, const KeyBounds& bounds,
                     std::optional<BytesView> key) {
    // The last read may have thrown.
    stored_.clear();
    arena_.reset();
    partition_ = partition;
    has_found_ = false;
    goes_on_ = true;
    const auto note = committed.notes.find(reader_.store());
    return reader_.read(snapshot, now, query_.local_store(reader_.store(), partition),
                        note == committed.notes.end() ? BytesView() : note->second, bounds, key) &&
           pass_on();
}

bool TableScan::take(const Change& change) {
    constexpr size_t batch = 256;
    has_found_ = true;
    stored_.push_back(change);
    return stored_.size() < batch || pass_on();
}

bool TableScan::pass_on() {
    if (!stored_.empty()) {
        steps_.first().push(stored_, arena_);
        stored_.clear();
        arena_.reset();
    }
    return goes_on_;
}

void TableScan::push(Changes changes, Arena& arena) {
    for (Change& change : changes) {
        auto* row = arena.make_array<Value>(columns_.size());
        std::ranges::transform(columns_, row,
                               [&](const plan::Origin& origin) { return pick(origin, change); });
        change.row = row;
    }
    goes_on_ = goes_on_ && visit_(changes, arena);
}

Value TableScan::pick(const plan::Origin& origin, const Change& change) const {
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

}  // namespace weir
