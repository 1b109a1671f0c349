#include "runtime/table_rows.h"

#include "core/value_codec.h"

namespace weir {
namespace {

TableRows::Entry read_entry(const plan::Shape& shape, BytesView value, Arena& arena) {
    ByteReader in(arena.copy(value));
    const int64_t timestamp = in.signed_varint();
    return {read_row(in, shape.row.size(), arena), timestamp};
}

}  // namespace

TableRows::TableRows(TaskContext& task, StateStore& store, const plan::Shape& shape)
    : task_(task), store_(store), shape_(shape) {}

TableRows::Entry TableRows::get(const Change& change, Arena& arena) {
    const auto value = store_.get(key_of(change));
    return value ? read_entry(shape_, *value, arena) : Entry{};
}

bool TableRows::put(const Change& change) {
    if (change.row == nullptr) {
        store_.erase(key_of(change));
        return true;
    }
    value_.clear();
    put_signed(value_, change.timestamp);
    put_row(value_, {change.row, shape_.row.size()});
    const BytesView key = key_of(change);
    if (!task_.has_room(key.size() + value_.size(), change, shape_)) {
        return false;
    }
    store_.put(key, value_);
    return true;
}

Change TableRows::decode(const plan::Shape& shape, BytesView key, BytesView value, Arena& arena) {
    ByteReader in(key);
    const Entry entry = read_entry(shape, value, arena);
    Change change{.key = read_key(in, shape.key.size(), arena),
                  .row = entry.row,
                  .timestamp = entry.timestamp};
    if (shape.window != plan::WindowKind::None) {
        change.window_start = in.ordered();
        change.window_end = in.ordered();
    }
    return change;
}

BytesView TableRows::key_of(const Change& change) {
    key_.clear();
    put_key(key_, {change.key, shape_.key.size()});
    if (shape_.window != plan::WindowKind::None) {
        put_ordered(key_, change.window_start);
        put_ordered(key_, change.window_end);
    }
    return key_;
}

}  // namespace weir
