#include "functions/operators/nested.h"

#include <algorithm>
#include <unordered_map>

#include "core/value_order.h"
#include "functions/operators/operators.h"
#include "functions/registry.h"

namespace weir {
namespace {

std::span<Value> copy_of(Row values, Arena& arena) {
    auto* copies = arena.make_array<Value>(values.size());
    std::ranges::copy(values, copies);
    return {copies, values.size()};
}

/// Where the key stands, or the size of `pairs`.
size_t find_key(Row pairs, Value key) {
    size_t position = 0;
    while (position < pairs.size() && !equal_values(pairs[position], key)) {
        position += 2;
    }
    return position;
}

Value array_element(Row items, int64_t index) {
    const auto size = static_cast<int64_t>(items.size());
    if (index == 0 || index > size || index < -size) {
        return {};
    }
    return items[index > 0 ? index - 1 : size + index];
}

Value map_value(Row pairs, Value key) {
    const size_t position = find_key(pairs, key);
    return position < pairs.size() ? pairs[position + 1] : Value();
}

}  // namespace

Value make_map(std::span<Value> pairs) {
    // A small map is searched faster than a hash table is allocated.
    const bool small = pairs.size() <= 64;
    std::unordered_map<Value, size_t, ValueHash, ValueEqual> positions;
    size_t size = 0;
    for (size_t i = 0; i < pairs.size(); i += 2) {
        const size_t position = small ? find_key(pairs.first(size), pairs[i])
                                      : positions.try_emplace(pairs[i], size).first->second;
        pairs[position] = pairs[i];
        pairs[position + 1] = pairs[i + 1];
        size = std::max(size, position + 2);
    }
    return Value::map(pairs.first(size));
}

void register_nested_operators(Registry& registry) {
    registry.op("[](ARRAY<T>, BIGINT) -> T", array_element);
    registry.op("[](MAP<K, V>, ANY) -> V", map_value);
    registry.op("->(STRUCT, INTEGER)",
                [](Row fields, int32_t position) { return fields[position]; });

    registry.op(op::array, [](Rest items, Arena& arena) {
        return Value::array(copy_of(items.values, arena));
    });
    registry.op(op::map,
                [](Rest pairs, Arena& arena) { return make_map(copy_of(pairs.values, arena)); });
    registry.op(op::structure, [](Rest fields, Arena& arena) {
        return Value::structure(copy_of(fields.values, arena));
    });
}

}  // namespace weir
