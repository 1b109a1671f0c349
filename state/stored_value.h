#pragma once

#include <cstdint>
#include <optional>

#include "core/arena.h"
#include "core/bytes.h"

namespace weir {

/// A value in an arena, or the knowledge that a key has none. It is overwritten in place where it
/// can be, so that a hot key does not fill the arena.
class StoredValue {
public:
    std::optional<BytesView> get() const {
        return size_ == absent ? std::nullopt : std::optional(BytesView(data_, size_));
    }

    size_t capacity() const { return capacity_; }

    /// `value` may point into the present one.
    void set(const std::optional<BytesView>& value, Arena& arena) {
        if (!value) {
            size_ = absent;
            return;
        }
        size_ = static_cast<uint32_t>(value->size());
        if (size_ > capacity_) {
            // A value that has grown once tends to grow again.
            capacity_ = ((capacity_ == 0 ? size_ : size_ + (size_ / 2)) + 7U) & ~7U;
            data_ = static_cast<char*>(arena.allocate(capacity_));
        }
        copy_bytes(data_, *value);
    }

private:
    static constexpr uint32_t absent = UINT32_MAX;

    char* data_ = nullptr;
    uint32_t size_ = absent;
    uint32_t capacity_ = 0;
};

}  // namespace weir
