#pragma once

#include <cstddef>
#include <memory>

#include "core/bytes.h"
#include "core/value.h"

namespace weir {

/// A value that outlives its batch. Only text, elements and wide decimals take heap memory, which
/// stays where it is when the owner moves.
class OwnedValue {
public:
    OwnedValue() = default;
    explicit OwnedValue(Value value) { set(value); }

    Value get() const { return value_; }
    /// `value` may point into this one.
    void set(Value value);

    void save(Bytes& out) const;
    void load(ByteReader& in);

    size_t heap_bytes() const { return capacity_; }

private:
    Value value_;
    std::unique_ptr<char[]> memory_;
    size_t capacity_ = 0;
};

}  // namespace weir
