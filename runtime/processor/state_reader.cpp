#include "runtime/processor/state_reader.h"

#include <algorithm>

#include "core/value_codec.h"
#include "runtime/expiring_store.h"
#include "runtime/processor/state_layout.h"

namespace weir::processor {

StateReader::StateReader(const Query& query, const plan::Step& step,
                         std::span<const plan::Origin> columns, const RowsVisitor& visit)
    : query_(query),
      process_(std::get<plan::Process>(step.action)),
      columns_(columns),
      visit_(visit),
      items_(process_.routine->state.size() + 1) {
    for (const plan::Origin& column : columns) {
        const bool is_key = column.kind == plan::Origin::Kind::Key;
        if (column.index >= (is_key ? process_.key.size() : items_.size())) {
            throw Error("the processor has been replaced since the query was planned");
        }
    }
}

bool StateReader::read(StateSnapshot& snapshot, int64_t now, Partition partition,
                       const Checkpoint& /*committed*/, const KeyBounds& bounds,
                       std::optional<BytesView> key) {
    now_ = now;
    has_found_ = false;
    bool goes_on = true;
    snapshot.scan(query_.local_store(state_store(process_), partition), key.value_or(bounds.lowest),
                  key ? prefix_end(*key) : bounds.past_highest,
                  [&](BytesView entry, BytesView stored) { return goes_on = take(entry, stored); });
    return goes_on && finish_key();
}

bool StateReader::take(BytesView entry, BytesView stored) {
    const std::optional<BytesView> value = ExpiringStore::unwrap(stored, now_);
    if (!value) {
        return true;
    }
    if (key_bytes_.empty() || !entry.starts_with(key_bytes_)) {
        if (!finish_key()) {
            return false;
        }
        ByteReader in(entry);
        key_ = read_key(in, process_.key.size(), arena_);
        key_bytes_ = entry.substr(0, entry.size() - in.rest().size());
    }
    ByteReader in(entry.substr(key_bytes_.size()));
    const uint64_t id = in.varint();
    if (id == timers_id) {
        items_.back().push_back(Value::string(arena_.copy(in.rest())));
        items_.back().push_back(Value::bigint(StoredTimer::load(*value).time));
        return true;
    }
    const std::vector<StateVariable>& variables = process_.routine->state;
    const auto variable = std::ranges::find(variables, id, &StateVariable::id);
    if (variable != variables.end()) {
        std::vector<Value>& items = items_[variable - variables.begin()];
        if (variable->kind == StateVariable::Kind::Map) {
            items.push_back(*read_key(in, 1, arena_));
        }
        items.push_back(read_element(arena_.copy(*value), *variable, arena_));
    }
    return true;
}

bool StateReader::finish_key() {
    bool goes_on = true;
    if (!std::ranges::all_of(items_, [](const auto& items) { return items.empty(); })) {
        has_found_ = true;
        auto* row = arena_.make_array<Value>(columns_.size());
        std::ranges::transform(columns_, row, [&](const plan::Origin& column) {
            return column.kind == plan::Origin::Kind::Key ? key_[column.index]
                                                          : whole(column.index);
        });
        Change change{.key = key_, .row = row};
        goes_on = visit_({&change, 1}, arena_);
    }
    std::ranges::for_each(items_, [](auto& items) { items.clear(); });
    key_bytes_.clear();
    arena_.reset();
    return goes_on;
}

Value StateReader::whole(size_t index) const {
    const std::vector<StateVariable>& variables = process_.routine->state;
    const std::vector<Value>& items = items_[index];
    if (index == variables.size() || variables[index].kind == StateVariable::Kind::Map) {
        return Value::map(items);
    }
    if (variables[index].kind == StateVariable::Kind::List) {
        return Value::array(items);
    }
    return items.empty() ? Value() : items.front();
}

}  // namespace weir::processor
