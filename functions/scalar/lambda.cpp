#include <algorithm>
#include <bit>

#include "core/error.h"
#include "core/utf8.h"
#include "functions/families.h"
#include "functions/item_list.h"
#include "functions/operators/nested.h"
#include "functions/registry.h"

namespace weir {
namespace {

/// Calls lambdas on behalf of one row, and bounds the memory that they take together.
class Calls {
public:
    explicit Calls(Arena& arena) : arena_(arena), used_before_(arena.used()) {}

    Value operator()(Lambda& lambda, std::initializer_list<Value> arguments) const {
        constexpr size_t most_bytes = 16 * max_result_bytes;
        const Value result = lambda(arguments, arena_);
        if (arena_.used() - used_before_ > most_bytes) {
            throw DataError(concat("a lambda used more than ", most_bytes, " bytes for one row"));
        }
        return result;
    }

    bool accepts(Lambda& predicate, std::initializer_list<Value> arguments) const {
        const Value verdict = (*this)(predicate, arguments);
        if (verdict.is_null()) {
            throw DataError("the lambda of FILTER gave NULL");
        }
        return verdict.as_bool();
    }

private:
    Arena& arena_;
    size_t used_before_;
};

Value transform_array(Row array, Lambda& mapper, Arena& arena) {
    const Calls call(arena);
    ItemList mapped(arena, array.size());
    for (const Value item : array) {
        mapped.add(call(mapper, {item}));
    }
    return Value::array(mapped.items());
}

Value transform_map(Row pairs, Lambda& key_mapper, Lambda& value_mapper, Arena& arena) {
    const Calls call(arena);
    ItemList mapped(arena, pairs.size());
    for (size_t i = 0; i < pairs.size(); i += 2) {
        mapped.add(call(key_mapper, {pairs[i], pairs[i + 1]}));
        mapped.add(call(value_mapper, {pairs[i], pairs[i + 1]}));
    }
    const Value map = make_map(mapped.items());
    if (map.items().size() != pairs.size()) {
        throw DataError("TRANSFORM gave two entries of a map the same key");
    }
    return map;
}

Value filter_array(Row array, Lambda& predicate, Arena& arena) {
    const Calls call(arena);
    ItemList kept(arena, array.size());
    for (const Value item : array) {
        if (call.accepts(predicate, {item})) {
            kept.add(item);
        }
    }
    return Value::array(kept.items());
}

Value filter_map(Row pairs, Lambda& predicate, Arena& arena) {
    const Calls call(arena);
    ItemList kept(arena, pairs.size());
    for (size_t i = 0; i < pairs.size(); i += 2) {
        if (call.accepts(predicate, {pairs[i], pairs[i + 1]})) {
            kept.add_all(pairs.subspan(i, 2));
        }
    }
    return Value::map(kept.items());
}

Value reduce_array(std::optional<Row> array, Value state, Lambda& reducer, Arena& arena) {
    const Calls call(arena);
    for (const Value item : array && !state.is_null() ? *array : Row()) {
        state = call(reducer, {state, item});
    }
    return state;
}

/// The bucket of a key in a Java HashMap that was made for `size` entries.
size_t java_bucket(Value key, size_t size) {
    size_t buckets = std::bit_ceil(size);
    buckets *= size * 4 > buckets * 3 ? 2 : 1;
    uint32_t hash = 0;
    for (const char16_t unit : utf8::to_utf16(key.kind() == TypeId::String ? key.as_bytes() : "")) {
        hash = (hash * 31) + unit;
    }
    return (hash ^ (hash >> 16U)) % buckets;
}

/// The result can depend on the order of the entries, so they come in the order that they have in
/// ksqlDB after a record is read.
Value reduce_map(std::optional<Row> map, Value state, Lambda& reducer, Arena& arena) {
    const Row pairs = map && !state.is_null() ? *map : Row();
    using Place = std::pair<size_t, size_t>;
    const std::span<Place> order(arena.make_array<Place>(pairs.size() / 2), pairs.size() / 2);
    for (size_t i = 0; i < order.size(); ++i) {
        order[i] = {java_bucket(pairs[2 * i], order.size()), 2 * i};
    }
    std::ranges::sort(order);
    const Calls call(arena);
    for (const auto& [bucket, i] : order) {
        state = call(reducer, {state, pairs[i], pairs[i + 1]});
    }
    return state;
}

}  // namespace

void register_lambda_functions(Registry& registry) {
    registry.scalar("TRANSFORM(array ARRAY<T>, mapper (T) => U) -> ARRAY<U>",
                    "The array with the lambda applied to each element.", transform_array);
    registry.scalar(
        "TRANSFORM(map MAP<K, V>, key_mapper (K, V) => L, value_mapper (K, V) => W) -> MAP<L, W>",
        "The map with a new key and a new value for each entry. NULL if two keys become the same.",
        transform_map);
    registry.scalar("FILTER(array ARRAY<T>, predicate (T) => BOOLEAN) -> ARRAY<T>",
                    "The elements or entries for which the lambda is true.", filter_array);
    registry.scalar("FILTER(map MAP<K, V>, predicate (K, V) => BOOLEAN) -> MAP<K, V>", "",
                    filter_map);
    registry.scalar(
        "REDUCE(array ARRAY<T>, state S, reducer (S, T) => S) -> S",
        "The state after the lambda has updated it with each element or entry. A NULL collection "
        "leaves the state as it is, and a NULL state gives NULL.",
        reduce_array);
    registry.scalar("REDUCE(map MAP<K, V>, state S, reducer (S, K, V) => S) -> S", "", reduce_map);
}

}  // namespace weir
