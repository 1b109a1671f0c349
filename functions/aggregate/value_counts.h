#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/value_order.h"
#include "functions/aggregate/owned_value.h"

namespace weir {

/// How often each value occurs. The entries are in order of first occurrence until one is removed.
class ValueCounts {
public:
    struct Entry {
        OwnedValue value;
        int64_t count = 0;
    };

    std::span<const Entry> entries() const { return entries_; }

    /// A new value is ignored if there are `limit` entries already.
    void add(Value value, int64_t count, size_t limit);
    /// Takes one occurrence away, if there is one.
    void remove(Value value);

    void save(Bytes& out) const;
    void load(ByteReader& in);
    size_t heap_bytes() const;

private:
    using Index = std::unordered_map<Value, size_t, ValueHash, ValueEqual>;

    /// The number of entries if the value has none.
    size_t find(Value value);

    std::vector<Entry> entries_;
    /// Built only once a search through the entries would be slow.
    std::unique_ptr<Index> index_;
    size_t value_bytes_ = 0;
};

}  // namespace weir
