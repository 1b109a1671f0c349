#include "core/value.h"

#include "core/arena.h"

namespace weir {

Value Value::copy_to(Arena& arena) const {
    Value copy = *this;
    if (kind() >= TypeId::Array) {
        auto* copies = arena.make_array<Value>(size());
        for (size_t i = 0; i < size(); ++i) {
            copies[i] = items()[i].copy_to(arena);
        }
        copy.payload_ = std::bit_cast<int64_t>(copies);
    } else if (kind() == TypeId::String || kind() == TypeId::Bytes || is_wide_decimal()) {
        copy.payload_ = std::bit_cast<int64_t>(arena.copy(as_bytes()).data());
    }
    return copy;
}

}  // namespace weir
