#include "runtime/group_table.h"

#include <algorithm>

#include "core/value_codec.h"
#include "state/bytes_map.h"

namespace weir {

struct GroupTable::Index {
    BytesMap<Group*> groups;
};

GroupTable::GroupTable(Accumulators& accumulators, const plan::Shape& grouped, bool is_windowed)
    : accumulators_(accumulators),
      key_width_(grouped.key.size()),
      is_windowed_(is_windowed),
      index_(std::make_unique<Index>()) {}

GroupTable::~GroupTable() {
    clear();
}

BytesView GroupTable::key_of(const Change& change) {
    key_.clear();
    put_key(key_, {change.key, key_width_});
    if (is_windowed_) {
        put_ordered(key_, change.window_start);
    }
    return key_;
}

Group* GroupTable::look_up(const Change& change) {
    const auto found = index_->groups.find(key_of(change));
    return found == index_->groups.end() ? nullptr : found->second;
}

Group& GroupTable::find(const Change& change) {
    const auto make = [&](const auto& construct) {
        void* place = memory_.allocate(sizeof(Group) + accumulators_.size());
        auto* group = new (place) Group{.key = memory_.copy(key_)};
        accumulators_.initialize(group->states());
        groups_.push_back(group);
        construct(group->key, group);
    };
    return *index_->groups.lazy_emplace(key_of(change), make)->second;
}

void GroupTable::apply(Group& group, const Change& change) {
    group.timestamp = std::max(group.timestamp, change.timestamp);
    group.rows += std::max<uint32_t>(change.combined, 1);
    ++unmeasured_rows_;
    if (change.combined != 0) {
        accumulators_.merge(group.states(), change.row[0].as_bytes());
        return;
    }
    if (change.previous != nullptr) {
        accumulators_.remove(group.states(), change.previous);
    }
    if (change.row != nullptr) {
        accumulators_.add(group.states(), change.row);
    }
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
    constexpr size_t index_bytes = sizeof(BytesView) + (2 * sizeof(Group*));
    return memory_.used() + heap_bytes_ + (groups_.size() * index_bytes);
}

void GroupTable::clear() {
    for (Group* group : groups_) {
        accumulators_.destroy(group->states());
    }
    // Clearing frees a large table, which would then grow again step by step.
    index_->groups.clear();
    index_->groups.reserve(groups_.size());
    groups_.clear();
    memory_.reset();
    heap_bytes_ = 0;
}

}  // namespace weir
