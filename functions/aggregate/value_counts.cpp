#include "functions/aggregate/value_counts.h"

#include <algorithm>

namespace weir {

size_t ValueCounts::find(Value value) {
    constexpr size_t most_without_index = 16;
    if (!index_ && entries_.size() <= most_without_index) {
        const auto found = std::ranges::find_if(entries_, [value](const Entry& entry) {
            return equal_values(entry.value.get(), value);
        });
        return static_cast<size_t>(found - entries_.begin());
    }
    if (!index_) {
        index_ = std::make_unique<Index>(entries_.size());
        for (size_t i = 0; i < entries_.size(); ++i) {
            index_->emplace(entries_[i].value.get(), i);
        }
    }
    const auto found = index_->find(value);
    return found == index_->end() ? entries_.size() : found->second;
}

void ValueCounts::add(Value value, int64_t count, size_t limit) {
    const size_t place = find(value);
    if (place < entries_.size()) {
        entries_[place].count += count;
    } else if (entries_.size() < limit) {
        entries_.push_back({.value = OwnedValue(value), .count = count});
        value_bytes_ += entries_.back().value.heap_bytes();
        if (index_) {
            index_->emplace(entries_.back().value.get(), place);
        }
    }
}

void ValueCounts::remove(Value value) {
    const size_t place = find(value);
    if (place == entries_.size() || --entries_[place].count > 0) {
        return;
    }
    if (index_) {
        (*index_)[entries_.back().value.get()] = place;
        index_->erase(value);
    }
    value_bytes_ -= entries_[place].value.heap_bytes();
    std::swap(entries_[place], entries_.back());
    entries_.pop_back();
}

void ValueCounts::save(Bytes& out) const {
    put_varint(out, entries_.size());
    for (const Entry& entry : entries_) {
        entry.value.save(out);
        put_signed(out, entry.count);
    }
}

void ValueCounts::load(ByteReader& in) {
    for (uint64_t left = in.varint(); left > 0; --left) {
        Entry& entry = entries_.emplace_back();
        entry.value.load(in);
        entry.count = in.signed_varint();
        value_bytes_ += entry.value.heap_bytes();
    }
}

size_t ValueCounts::heap_bytes() const {
    constexpr size_t index_bytes_each = 56;
    return value_bytes_ + (entries_.capacity() * sizeof(Entry)) +
           (index_ ? index_->size() * index_bytes_each : 0);
}

}  // namespace weir
