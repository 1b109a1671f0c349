#include "runtime/group_table.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/value_codec.h"
#include "state/bytes_map.h"

namespace weir {
namespace {

constexpr size_t fewest_slots = 16;

}  // namespace

GroupTable::GroupTable(Accumulators& accumulators, const plan::Shape& grouped, bool is_windowed)
    : accumulators_(accumulators),
      key_width_(grouped.key.size()),
      is_windowed_(is_windowed),
      slots_(fewest_slots) {}

GroupTable::~GroupTable() {
    clear();
}

inline void GroupTable::append_key(const Change& change) {
    put_key(keys_, {change.key, key_width_});
    if (is_windowed_) {
        put_ordered(keys_, change.window_start);
    }
}

BytesView GroupTable::key_of(const Change& change) {
    keys_.clear();
    append_key(change);
    return keys_;
}

inline GroupTable::Slot& GroupTable::slot_for(BytesView key, size_t hash) {
    for (size_t place = hash;; ++place) {
        Slot& slot = slots_[place & (slots_.size() - 1)];
        if (slot.group == nullptr || (slot.hash == hash && slot.group->key == key)) {
            return slot;
        }
    }
}

inline Group& GroupTable::find(BytesView key, size_t hash) {
    Slot& slot = slot_for(key, hash);
    if (slot.group != nullptr) {
        return *slot.group;
    }
    void* place = memory_.allocate(sizeof(Group) + accumulators_.size());
    auto* group = new (place) Group{.key = memory_.copy(key)};
    accumulators_.initialize(group->states());
    groups_.push_back(group);
    slot = {hash, group};
    if (groups_.size() * 4 > slots_.size() * 3) {
        grow();
    }
    return *group;
}

void GroupTable::grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
        if (slot.group != nullptr) {
            slot_for(slot.group->key, slot.hash) = slot;
        }
    }
}

Group& GroupTable::find(const Change& change) {
    const BytesView key = key_of(change);
    return find(key, BytesHash()(key));
}

Group* GroupTable::look_up(const Change& change) {
    const BytesView key = key_of(change);
    return slot_for(key, BytesHash()(key)).group;
}

void GroupTable::apply_all(Changes changes) {
    keys_.clear();
    pending_.resize(changes.size());
    for (size_t i = 0; i < changes.size(); ++i) {
        append_key(changes[i]);
        pending_[i].end = keys_.size();
    }
    const auto key = [&](size_t i) {
        const size_t start = i == 0 ? 0 : pending_[i - 1].end;
        return BytesView(keys_.data() + start, pending_[i].end - start);
    };
    for (size_t i = 0; i < changes.size(); ++i) {
        pending_[i].hash = BytesHash()(key(i));
        __builtin_prefetch(&slots_[pending_[i].hash & (slots_.size() - 1)]);
    }
    for (const PendingKey& each : pending_) {
        __builtin_prefetch(slots_[each.hash & (slots_.size() - 1)].group);
    }
    for (size_t i = 0; i < changes.size(); ++i) {
        apply(find(key(i), pending_[i].hash), changes[i]);
    }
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
    constexpr size_t index_bytes = (2 * sizeof(Slot)) + sizeof(void*);
    return memory_.used() + heap_bytes_ + (groups_.size() * index_bytes);
}

void GroupTable::clear() {
    for (Group* group : groups_) {
        accumulators_.destroy(group->states());
    }
    // As many slots as these groups needed, so that a small table is quick to clear.
    const size_t slots = std::max(std::bit_ceil(groups_.size() * 4 / 3), fewest_slots);
    if (slots == slots_.size()) {
        std::ranges::fill(slots_, Slot());
    } else {
        slots_ = std::vector<Slot>(slots);
    }
    groups_.clear();
    memory_.reset();
    heap_bytes_ = 0;
    claim_.set(0);
}

void GroupTable::shrink() {
    clear();
    slots_ = std::vector<Slot>(fewest_slots);
    groups_.shrink_to_fit();
    pending_ = std::vector<PendingKey>();
    keys_.clear();
    keys_.shrink_to_fit();
}

}  // namespace weir
