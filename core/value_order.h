#pragma once

#include <cstddef>

#include "core/value.h"

// The order and identity of two values of one type, as sorting, sets and map keys need them. SQL's
// comparison operators differ: they have rules of their own for NULL, NaN and -0.0.
namespace weir {

/// Negative, zero or positive. NULL is first, -0.0 is before 0.0, and NaN is last. Strings go by
/// UTF-16 code units as in Java, bytes are unsigned, and a decimal's scale does not count. Arrays
/// and structs go element by element, and maps by their entries in the order of the keys.
int compare_values(Value left, Value right);

/// Whether `compare_values` gives zero.
bool equal_values(Value left, Value right);

/// Equal values have equal hashes. It may change between releases, so it is never stored.
size_t hash_value(Value value);

struct ValueLess {
    bool operator()(Value left, Value right) const { return compare_values(left, right) < 0; }
};

struct ValueEqual {
    bool operator()(Value left, Value right) const { return equal_values(left, right); }
};

struct ValueHash {
    size_t operator()(Value value) const { return hash_value(value); }
};

}  // namespace weir
