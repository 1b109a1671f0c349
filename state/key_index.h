#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "state/bytes_map.h"

namespace weir {

/// Finds items that live elsewhere by their keys. It is open addressing of our own, since a
/// library's map cannot prefetch both a key's slot and its item.
template <typename Item, typename KeyOf>
class KeyIndex {
public:
    size_t size() const { return size_; }
    /// On average, since the slots double.
    size_t bytes() const { return size_ * 2 * sizeof(Slot); }

    /// Null if there is none.
    Item* find(const HashedKey& key) { return slot_for(key).item; }

    /// `make` gives the item if the key has none.
    template <typename Make>
    Item& find_or_add(const HashedKey& key, Make make) {
        Slot& slot = slot_for(key);
        if (slot.item != nullptr) {
            return *slot.item;
        }
        Item* item = make();
        slot = {key.hash, item};
        if (++size_ * 4 > slots_.size() * 3) {
            grow();
        }
        return *item;
    }

    /// Has the memory fetch all that finding them will read, side by side.
    void prefetch(std::span<const HashedKey> keys) const {
        for (const HashedKey& key : keys) {
            __builtin_prefetch(&slots_[place_of(key.hash)]);
        }
        constexpr size_t batch = 64;
        while (!keys.empty()) {
            std::array<const char*, batch> items;
            size_t found = 0;
            for (const HashedKey& key : keys.first(std::min(keys.size(), batch))) {
                size_t place = place_of(key.hash);
                while (slots_[place].item != nullptr && slots_[place].hash != key.hash) {
                    place = place_of(place + 1);
                }
                items[found] = reinterpret_cast<const char*>(slots_[place].item);
                found += slots_[place].item != nullptr ? 1 : 0;
            }
            keys = keys.subspan(std::min(keys.size(), batch));
            // Reads, since the processor drops a prefetch when many are under way.
            for (const char* item : std::span(items).first(found)) {
                asm volatile("" : : "r"(*item));
                __builtin_prefetch(item + 55);
            }
        }
    }

    /// It keeps as many slots as these items needed, so that a small one is quick to clear.
    void clear() {
        const size_t slots = std::max(std::bit_ceil(size_ * 4 / 3), fewest_slots);
        if (slots != slots_.size()) {
            slots_ = std::vector<Slot>(slots);
        } else if (size_ != 0) {
            std::ranges::fill(slots_, Slot());
        }
        size_ = 0;
    }

private:
    static constexpr size_t fewest_slots = 16;

    struct Slot {
        size_t hash = 0;
        Item* item = nullptr;
    };

    size_t place_of(size_t hash) const { return hash & (slots_.size() - 1); }

    Slot& slot_for(const HashedKey& key) {
        for (size_t place = key.hash;; ++place) {
            Slot& slot = slots_[place_of(place)];
            if (slot.item == nullptr ||
                (slot.hash == key.hash && are_equal(KeyOf()(*slot.item), key.bytes))) {
                return slot;
            }
        }
    }

    void grow() {
        for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
            if (slot.item != nullptr) {
                size_t place = place_of(slot.hash);
                while (slots_[place].item != nullptr) {
                    place = place_of(place + 1);
                }
                slots_[place] = slot;
            }
        }
    }

    std::vector<Slot> slots_ = std::vector<Slot>(fewest_slots);
    size_t size_ = 0;
};

}  // namespace weir
