#include "runtime/sorted_rows.h"

#include <algorithm>
#include <utility>

#include "core/value_codec.h"
#include "runtime/memory_store.h"
#include "runtime/ordering.h"

namespace weir {

SortedRows::SortedRows(const Options& options, const plan::Shape& shape, TaskContext& task)
    : options_(options),
      shape_(shape),
      partition_(options.partition, shape, task),
      order_(options.order, shape, task) {}

void SortedRows::add(Changes changes, Arena& arena) {
    for (const Change& change : changes) {
        if (change.row != nullptr) {
            add(change, arena);
        }
    }
    constexpr size_t slack = 1024;
    if (options_.limit && entries_.size() > (2 * compacted_size_) + slack) {
        compact();
    }
    charge(0);
}

void SortedRows::charge(size_t more_bytes) {
    claim_or_fail(claim_, memory_->used() + (entries_.capacity() * sizeof(Entry)) + more_bytes,
                  "sort");
}

void SortedRows::add(const Change& change, Arena& arena) {
    const Value* partition = partition_.evaluate(change.row, arena, &change);
    if (partition == nullptr) {
        return;
    }
    const auto mark = [&] { return static_cast<uint32_t>(bytes_.size()); };
    bytes_.clear();
    put_key(bytes_, {partition, partition_.size()});
    Entry entry{.partition_end = mark()};
    if (order_.append(bytes_, change.row, arena, &change) == nullptr) {
        return;
    }
    entry.order_end = mark();
    const Row key(change.key, change.key != nullptr ? shape_.key.size() : 0);
    if (shape_.is_table) {
        put_table_tie(bytes_, key, change);
    } else {
        put_stream_tie(bytes_, change.timestamp, source_partition(change), options_.later_wins);
    }
    ++arrivals_;
    put_ordered(bytes_, options_.later_wins ? -arrivals_ : arrivals_);
    if (!worst_.empty() && bytes_ > worst_) {
        return;
    }
    entry.key_end = mark();
    for (const int64_t number :
         {change.timestamp, change.window_start, change.window_end, int64_t{change.lane}}) {
        put_signed(bytes_, number);
    }
    put_value(bytes_, change.key != nullptr ? Value::structure(key) : Value());
    put_row(bytes_, {change.row, shape_.row.size()});
    entry.size = mark();
    entry.bytes = memory_->copy(bytes_).data();
    entries_.push_back(entry);
}

std::span<const SortedRows::Entry> SortedRows::sort() {
    std::ranges::sort(entries_, {}, &Entry::key);
    if (const auto limit = options_.limit) {
        size_t kept = 0;
        int64_t rank = 0;
        BytesView partition;
        for (const Entry& entry : entries_) {
            rank = std::exchange(partition, entry.partition()) == entry.partition() ? rank + 1 : 1;
            if (rank <= *limit) {
                entries_[kept++] = entry;
            }
        }
        entries_.resize(kept);
    }
    return entries_;
}

void SortedRows::compact() {
    sort();
    auto kept = std::make_unique<Arena>();
    for (Entry& entry : entries_) {
        entry.bytes = kept->copy({entry.bytes, entry.size}).data();
    }
    memory_ = std::move(kept);
    compacted_size_ = entries_.size();
    if (options_.partition.empty() && !entries_.empty() && options_.limit == std::ssize(entries_)) {
        worst_ = entries_.back().key();
    }
}

int64_t SortedRows::arrival(const Entry& entry) const {
    const int64_t number = ByteReader(entry.key().substr(entry.key_end - sizeof number)).ordered();
    return options_.later_wins ? -number : number;
}

Change SortedRows::decode(const Entry& entry, Row more, Arena& arena) const {
    ByteReader in({entry.bytes + entry.key_end, entry.size - entry.key_end});
    Change change{.timestamp = in.signed_varint(),
                  .window_start = in.signed_varint(),
                  .window_end = in.signed_varint(),
                  .lane = static_cast<int32_t>(in.signed_varint())};
    const Value key = read_value(in, arena);
    change.key = key.is_null() ? nullptr : key.items().data();
    Value* row = read_row(in, shape_.row.size() + more.size(), arena);
    std::ranges::copy(more, row + shape_.row.size());
    change.row = row;
    return change;
}

}  // namespace weir
