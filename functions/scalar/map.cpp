#include <algorithm>

#include "core/value_order.h"
#include "functions/families.h"
#include "functions/item_list.h"
#include "functions/operators/nested.h"
#include "functions/registry.h"

namespace weir {
namespace {

template <size_t side>
Row keys_or_values(Row pairs, Arena& arena) {
    ItemList list(arena, pairs.size() / 2);
    for (size_t i = side; i < pairs.size(); i += 2) {
        list.add(pairs[i]);
    }
    return list.items();
}

Value map_union(std::optional<Row> left, std::optional<Row> right, Arena& arena) {
    if (!left && !right) {
        return {};
    }
    ItemList pairs(arena);
    pairs.add_all(left.value_or(Row()));
    pairs.add_all(right.value_or(Row()));
    return make_map(pairs.items());
}

Value as_map(Row keys, Row values, Arena& arena) {
    ItemList pairs(arena);
    for (size_t i = 0; i < std::min(keys.size(), values.size()); ++i) {
        pairs.add(keys[i]);
        pairs.add(values[i]);
    }
    return make_map(pairs.items());
}

Row entries(Row pairs, bool sorted, Arena& arena) {
    ItemList list(arena, pairs.size() / 2);
    for (size_t i = 0; i < pairs.size(); i += 2) {
        list.add(Value::structure(pairs.subspan(i, 2)));
    }
    if (sorted) {
        std::ranges::sort(list.items(), ValueLess());
    }
    return list.items();
}

Type entries_type(std::span<const Type> arguments) {
    return Type::array(Type::structure({{.name = "K", .type = arguments[0].key()},
                                        {.name = "V", .type = arguments[0].element()}}));
}

}  // namespace

void register_map_functions(Registry& registry) {
    registry.scalar("MAP_KEYS(map MAP<K, V>) -> ARRAY<K>", "The keys of a map.", keys_or_values<0>);
    registry.scalar("MAP_VALUES(map MAP<K, V>) -> ARRAY<V>",
                    "The values of a map, in the order of MAP_KEYS.", keys_or_values<1>);
    registry.scalar("MAP_UNION(left MAP<K, V>, right MAP<K, V>) -> MAP<K, V>",
                    "The entries of both maps. Where both have a key, the right one's value "
                    "counts. NULL only if both are NULL.",
                    map_union);
    registry.scalar(
        "AS_MAP(keys ARRAY<K>, values ARRAY<V>) -> MAP<K, V>",
        "A map of each key to the value at the same position, as far as both arrays go.", as_map);
    registry.scalar("ENTRIES(map MAP<K, V>, sorted) -> ARRAY<STRUCT>",
                    "The entries as structs with the fields K and V, sorted by key if asked for.",
                    entries, entries_type);
}

}  // namespace weir
