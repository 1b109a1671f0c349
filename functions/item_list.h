#pragma once

#include <algorithm>
#include <span>

#include "core/arena.h"
#include "core/value.h"
#include "functions/result_size.h"

namespace weir {

/// The items of an array or a map, as they grow in the arena. Throws DataError past the limit on a
/// function's result.
class ItemList {
public:
    explicit ItemList(Arena& arena, size_t expected = 4) : arena_(arena) { reserve(expected); }

    void add(Value item) {
        if (size_ == capacity_) {
            reserve(std::max(size_ + 1, std::min(2 * size_, max_result_items)));
        }
        items_[size_++] = item;
    }

    void add_all(Row items) {
        for (const Value item : items) {
            add(item);
        }
    }

    std::span<Value> items() { return {items_, size_}; }

private:
    void reserve(size_t capacity) {
        check_result_items(capacity);
        auto* larger = arena_.make_array<Value>(capacity);
        std::copy_n(items_, size_, larger);
        items_ = larger;
        capacity_ = capacity;
    }

    Arena& arena_;
    Value* items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

}  // namespace weir
