#include "runtime/frame_rows.h"

#include <algorithm>
#include <span>

namespace weir {

int64_t FrameRows::lower_bound(int64_t time) const {
    const auto kept = std::span(entries_).subspan(dropped_);
    return first_ + (std::ranges::lower_bound(kept, time, {}, &Entry::time) - kept.begin());
}

int64_t FrameRows::insert(int64_t time, BytesView arguments) {
    heap_bytes_ += arguments.size();
    if (size() == 0 || entries_.back().time <= time) {
        entries_.push_back({time, Bytes(arguments)});
        return end() - 1;
    }
    const int64_t position = lower_bound(time + 1);
    entries_.insert(entries_.end() - (end() - position), {time, Bytes(arguments)});
    forget(blocks_.lower_bound({position + 1, 0}), blocks_.end());
    return position;
}

void FrameRows::drop_before(int64_t position) {
    for (; first_ < position; ++first_) {
        heap_bytes_ -= entries_[dropped_++].arguments.size();
    }
    if (dropped_ * 2 >= entries_.size()) {
        entries_.erase(entries_.begin(), entries_.begin() + static_cast<ptrdiff_t>(dropped_));
        dropped_ = 0;
        forget(blocks_.begin(), blocks_.lower_bound({first_ + 1, 0}));
    }
}

const Bytes* FrameRows::block(int64_t start, int64_t rows) const {
    const auto found = blocks_.find({start + rows, rows});
    return found != blocks_.end() ? &found->second : nullptr;
}

const Bytes& FrameRows::keep_block(int64_t start, int64_t rows, Bytes saved) {
    heap_bytes_ += saved.size();
    return blocks_[{start + rows, rows}] = std::move(saved);
}

void FrameRows::forget(Blocks::iterator from, Blocks::iterator to) {
    std::for_each(from, to, [&](const auto& block) { heap_bytes_ -= block.second.size(); });
    blocks_.erase(from, to);
}

}  // namespace weir
