#include "runtime/processor/waiting_rows.h"

#include <algorithm>
#include <utility>

#include "runtime/exchange_format.h"

namespace weir::processor {

WaitingRows::WaitingRows(TaskContext& task, StateStore& agenda, Section section,
                         const plan::Shape& shape)
    : task_(task),
      agenda_(agenda),
      shape_(shape),
      prefix_(key_in(section)),
      end_(prefix_end(prefix_)),
      lowest_(prefix_) {}

void WaitingRows::put(BytesView name, const Change& change) {
    const Bytes key = Bytes(prefix_).append(name);
    if (change.row == nullptr) {
        agenda_.erase(key);
        return;
    }
    const auto encode = [&](plan::OnError keeps_source) {
        exchange::start_record(value_);
        exchange::put_change(value_, change, shape_, keeps_source);
        put_ordered(value_, change.watermark);
        return key.size() + value_.size();
    };
    size_t bytes = encode(task_.drops_bad_rows() ? plan::OnError::DeadLetter : plan::OnError::Fail);
    if (bytes > task_.most_row_bytes()) {
        bytes = encode(plan::OnError::Fail);
    }
    if (task_.has_room(bytes, change, shape_)) {
        agenda_.put(key, value_);
        lowest_ = std::min(lowest_, key);
    }
}

const Change* WaitingRows::first(Arena& arena) {
    if (lowest_ == end_) {
        return nullptr;
    }
    BytesView stored;
    agenda_.scan(std::exchange(lowest_, end_), end_, [&](BytesView key, BytesView value) {
        lowest_ = key;
        stored = arena.copy(value);
        return false;
    });
    if (stored.empty()) {
        return nullptr;
    }
    const size_t split = stored.size() - sizeof(int64_t);
    exchange::Marks no_marks;
    decoded_.clear();
    exchange::read_record(stored.substr(0, split), shape_, arena, decoded_, no_marks);
    decoded_.at(0).watermark = ByteReader(stored.substr(split)).ordered();
    return decoded_.data();
}

void WaitingRows::pop() {
    agenda_.erase(lowest_);
}

}  // namespace weir::processor
