#include "runtime/group_table.h"

#include <algorithm>

#include "core/value_codec.h"

namespace weir {

std::span<const HashedKey> GroupKeys::of(Changes changes) {
    bytes_.clear();
    ends_.clear();
    for (const Change& change : changes) {
        put_key(bytes_, {change.key, key_width_});
        if (is_windowed_) {
            put_ordered(bytes_, change.window_start);
        }
        if (are_slices_) {
            put_ordered(bytes_, change.window_end);
        }
        ends_.push_back(bytes_.size());
    }
    keys_.resize(changes.size());
    for (size_t i = 0; i < keys_.size(); ++i) {
        const size_t start = i == 0 ? 0 : ends_[i - 1];
        keys_[i] = hashed({bytes_.data() + start, ends_[i] - start});
    }
    return keys_;
}

void GroupKeys::shrink() {
    bytes_.clear();
    bytes_.shrink_to_fit();
    ends_ = std::vector<size_t>();
    keys_ = std::vector<HashedKey>();
}

GroupTable::~GroupTable() {
    clear();
}

Group& GroupTable::find(const HashedKey& key) {
    return index_.find_or_add(key, [&] { return &add(key.bytes); });
}

Group& GroupTable::add(BytesView key) {
    void* place = memory_.allocate(sizeof(Group) + accumulators_.size());
    auto* group = new (place) Group{.key = memory_.copy(key)};
    accumulators_.initialize(group->states());
    return *groups_.emplace_back(group);
}

void GroupTable::apply(Group& group, const Change& change) {
    group.timestamp = std::max(group.timestamp, change.timestamp);
    group.rows += std::max<uint32_t>(change.combined, 1);
    ++unmeasured_rows_;
    if (change.combined != 0) {
        accumulators_.merge(group.states(), change);
        return;
    }
    if (change.previous != nullptr) {
        accumulators_.remove(group.states(), change);
    }
    if (change.row != nullptr) {
        accumulators_.add(group.states(), change);
    }
}

bool GroupTable::exceeds(size_t most_bytes) {
    const size_t held = bytes();
    claim_.set(held);
    return held > most_bytes || claim_.is_too_large();
}

size_t GroupTable::bytes() {
    // A sample of the groups, taken now and then, keeps the cost for each row near nothing.
    constexpr size_t samples = 64;
    if (unmeasured_rows_ >= 16 * samples && !groups_.empty()) {
        unmeasured_rows_ = 0;
        const size_t stride = (groups_.size() / samples) + 1;
        heap_bytes_ = 0;
        for (size_t i = 0; i < groups_.size(); i += stride) {
            heap_bytes_ += stride * accumulators_.heap_bytes(groups_[i]->states());
        }
    }
    return memory_.used() + heap_bytes_ + index_.bytes() + (groups_.size() * sizeof(void*));
}

void GroupTable::clear() {
    for (Group* group : groups_) {
        accumulators_.destroy(group->states());
    }
    index_.clear();
    groups_.clear();
    memory_.reset();
    heap_bytes_ = 0;
    claim_.set(0);
}

void GroupTable::shrink() {
    clear();
    index_ = {};
    groups_.shrink_to_fit();
}

}  // namespace weir
