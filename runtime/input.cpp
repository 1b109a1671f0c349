#include "runtime/input.h"

#include <algorithm>

namespace weir {

Input::Input(Feeds& feeds, const InputRange& range)
    : subscription_(feeds, range.where, range.from.offset),
      end_(range.end),
      start_(range.from),
      next_(range.from.offset),
      at_end_(end_ && next_ >= *end_) {}

bool Input::fill() {
    if (taken_ < changes_.size()) {
        return false;
    }
    changes_.clear();
    offsets_.clear();
    taken_ = 0;
    if (records_.empty() && !fetch()) {
        return false;
    }
    if (!records_.empty()) {
        Arena& arena = arena_ ? *arena_ : arena_.emplace();
        arena.reset();
        const bool resumes = records_.front().offset == start_.offset;
        const size_t used = decode(records_, arena);
        if (used == 0) {
            return false;
        }
        records_ = records_.subspan(used);
        record_count_ += static_cast<int64_t>(used);
        taken_ = resumes ? std::min<size_t>(start_.skip, changes_.size()) : 0;
    }
    return true;
}

void Input::release() {
    if (arena_ && taken_ == changes_.size()) {
        arena_ = std::nullopt;
        changes_ = std::vector<Change>();
        offsets_ = std::vector<Offset>();
        taken_ = 0;
    }
}

bool Input::fetch() {
    batch_ = is_finished() ? nullptr : subscription_.next();
    if (!batch_) {
        return false;
    }
    note_arrival();
    const auto at = [&](Offset offset) {
        return std::ranges::lower_bound(batch_->records, offset, {}, &Record::offset);
    };
    at_end_ = end_ ? batch_->next >= *end_ : batch_->at_end && batch_->next >= next_;
    records_ = {at(next_), end_ ? at(*end_) : batch_->records.end()};
    next_ = std::max(next_, batch_->next);
    return true;
}

Changes Input::take(size_t count) {
    const Changes changes = ready().first(count);
    taken_ += count;
    changes_taken_ += static_cast<int64_t>(count);
    return changes;
}

Position Input::position() const {
    if (taken_ < changes_.size()) {
        const auto first = std::ranges::lower_bound(offsets_, offsets_[taken_]) - offsets_.begin();
        return {offsets_[taken_], static_cast<uint32_t>(taken_ - first)};
    }
    const Offset offset = records_.empty() ? next_ : records_.front().offset;
    return offset == start_.offset ? start_ : Position{offset};
}

}  // namespace weir
