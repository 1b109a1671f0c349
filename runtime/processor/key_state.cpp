#include "runtime/processor/key_state.h"

#include "core/error.h"
#include "core/text.h"
#include "core/value_codec.h"
#include "runtime/change.h"

namespace weir::processor {

void KeyState::begin(Row key, int64_t now) {
    writes_.clear();
    arena_.reset();
    entry_.clear();
    put_key(entry_, key);
    key_size_ = entry_.size();
    now_ = now;
}

void KeyState::commit() {
    for (const auto& [key, write] : writes_) {
        committed_bytes_ += key.size();
        if (const std::optional<BytesView> value = write.value.get()) {
            committed_bytes_ += value->size();
            store_.put(key, *value, write.deadline);
        } else {
            store_.erase(key);
        }
    }
    writes_.clear();
}

std::optional<BytesView> KeyState::get(uint32_t id, BytesView suffix) {
    const BytesView key = entry(id, suffix);
    const auto written = writes_.find(key);
    return written != writes_.end() ? written->second.value.get() : store_.get(key, now_);
}

void KeyState::put(uint32_t id, BytesView suffix, BytesView value, std::optional<int64_t> ttl) {
    const BytesView key = entry(id, suffix);
    if (const size_t bytes = key.size() + sizeof(int64_t) + value.size();
        bytes > most_entry_bytes_) {
        throw DataError(concat("this takes ", bytes, " bytes, and a value, a list's element or a ",
                               "map's entry may take at most ", most_entry_bytes_));
    }
    Write& write = write_to(key);
    write.value.set(value, arena_);
    write.deadline = ttl ? add_time(now_, *ttl) : end_of_time;
}

void KeyState::erase(uint32_t id, BytesView suffix) {
    write_to(entry(id, suffix)).value.set(std::nullopt, arena_);
}

void KeyState::scan(uint32_t id, const Visitor& visit) {
    const Bytes prefix(entry(id, {}));
    const Bytes end = prefix_end(prefix);
    auto written = writes_.lower_bound(prefix);
    bool goes_on = true;
    const auto visit_writes_below = [&](BytesView bound) {
        for (; goes_on && written != writes_.end() && written->first < bound; ++written) {
            const std::optional<BytesView> value = written->second.value.get();
            goes_on = !value || visit(written->first.substr(prefix.size()), *value);
        }
    };
    store_.scan(prefix, end, [&](BytesView key, BytesView value) {
        visit_writes_below(key);
        const bool is_replaced = written != writes_.end() && written->first == key;
        goes_on = goes_on && (is_replaced || visit(key.substr(prefix.size()), value));
        return goes_on;
    });
    visit_writes_below(end);
}

BytesView KeyState::entry(uint32_t id, BytesView suffix) {
    entry_.resize(key_size_);
    put_varint(entry_, id);
    return entry_.append(suffix);
}

KeyState::Write& KeyState::write_to(BytesView key) {
    auto place = writes_.lower_bound(key);
    if (place == writes_.end() || place->first != key) {
        place = writes_.insert(place, {arena_.copy(key), Write()});
    }
    return place->second;
}

}  // namespace weir::processor
