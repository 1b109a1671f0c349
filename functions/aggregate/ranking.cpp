#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "core/value_codec.h"
#include "core/value_order.h"
#include "functions/aggregate/constant_count.h"
#include "functions/aggregate/owned_value.h"
#include "functions/families.h"
#include "functions/registry.h"

namespace weir {
namespace {

/// MAX with a `direction` of 1, and MIN with -1, for the kinds that are one integer.
template <int direction>
struct WholeExtreme {
    using State = Value;
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    static void add(State& state, const Value* row) { merge(state, row[0]); }

    static void merge(State& state, const State& other) {
        const bool better =
            direction > 0 ? other.as_int() > state.as_int() : other.as_int() < state.as_int();
        if (!other.is_null() && (better || state.is_null())) {
            state = other;
        }
    }

    static Value result(const State& state, Arena& /*arena*/) { return state; }
    static void save(const State& state, Bytes& out) { put_value(out, state); }

    static void load(State& state, ByteReader& in) {
        Arena unused;
        state = read_value(in, unused);
    }
};

template <int direction>
struct Extreme {
    using State = OwnedValue;
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    static void offer(State& state, Value value) {
        if (!value.is_null() &&
            (state.get().is_null() || compare_values(value, state.get()) * direction > 0)) {
            state.set(value);
        }
    }

    static void add(State& state, const Value* row) { offer(state, row[0]); }
    static void merge(State& state, const State& other) { offer(state, other.get()); }
    static Value result(const State& state, Arena& arena) { return state.get().copy_to(arena); }
    static void save(const State& state, Bytes& out) { state.save(out); }
    static void load(State& state, ByteReader& in) { state.load(in); }
    static size_t heap_bytes(const State& state) { return state.heap_bytes(); }
};

/// ARG_MAX with a `direction` of 1, and ARG_MIN with -1.
template <int direction>
struct ArgExtreme {
    struct State {
        OwnedValue result;
        OwnedValue value;
    };
    static constexpr bool combinable = true;

    static void offer(State& state, Value result, Value value) {
        const Value held = state.value.get();
        if (!value.is_null() && (held.is_null() || compare_values(value, held) * direction > 0)) {
            state.result.set(result);
            state.value.set(value);
        }
    }

    static void add(State& state, const Value* row) { offer(state, row[0], row[1]); }
    static void merge(State& state, const State& other) {
        offer(state, other.result.get(), other.value.get());
    }
    static Value result(const State& state, Arena& arena) {
        return state.result.get().copy_to(arena);
    }

    static void save(const State& state, Bytes& out) {
        state.result.save(out);
        state.value.save(out);
    }

    static void load(State& state, ByteReader& in) {
        state.result.load(in);
        state.value.load(in);
    }

    static size_t heap_bytes(const State& state) {
        return state.result.heap_bytes() + state.value.heap_bytes();
    }
};

template <bool distinct>
class Top {
public:
    /// The highest first, and among equals the earliest.
    using State = std::vector<OwnedValue>;
    static constexpr bool combinable = true;

    explicit Top(const CallSite& site)
        : columns_(site.types.size() - 1), k_(constant_count(site.constants.back(), "k")) {}

    void add(State& state, const Value* row) const {
        if (!row[0].is_null()) {
            offer(state, columns_ == 1 ? row[0] : Value::structure({row, columns_}));
        }
    }

    void merge(State& state, const State& other) const {
        for (const OwnedValue& entry : other) {
            offer(state, entry.get());
        }
    }

    static Value result(const State& state, Arena& arena) {
        auto* items = arena.make_array<Value>(state.size());
        std::ranges::transform(state, items,
                               [&](const OwnedValue& entry) { return entry.get().copy_to(arena); });
        return Value::array({items, state.size()});
    }

    static void save(const State& state, Bytes& out) {
        put_varint(out, state.size());
        for (const OwnedValue& entry : state) {
            entry.save(out);
        }
    }

    static void load(State& state, ByteReader& in) {
        for (uint64_t left = in.varint(); left > 0; --left) {
            state.emplace_back().load(in);
        }
    }

    static size_t heap_bytes(const State& state) {
        size_t bytes = state.capacity() * sizeof(OwnedValue);
        for (const OwnedValue& entry : state) {
            bytes += entry.heap_bytes();
        }
        return bytes;
    }

private:
    Value rank(Value entry) const { return columns_ == 1 ? entry : entry.items()[0]; }

    void offer(State& state, Value entry) const {
        const auto place = std::ranges::partition_point(state, [&](const OwnedValue& held) {
            return compare_values(rank(held.get()), rank(entry)) >= 0;
        });
        const auto index = static_cast<size_t>(place - state.begin());
        if (index >= k_ || (distinct && index > 0 && equal_values(state[index - 1].get(), entry))) {
            return;
        }
        state.emplace(place, entry);
        state.resize(std::min(state.size(), k_));
    }

    size_t columns_;
    size_t k_;
};

void check_rankable(const Type& type) {
    if (type.is_nested() || type.is(TypeId::Null)) {
        throw Error(concat("values of the type ", type.to_string(), " cannot be ranked"));
    }
}

Type arg_extreme_type(std::span<const Type> arguments) {
    check_rankable(arguments[1]);
    return arguments[0];
}

Type top_type(std::span<const Type> arguments) {
    check_rankable(arguments[0]);
    if (arguments.size() == 2) {
        return Type::array(arguments[0]);
    }
    std::vector<Field> fields = {{.name = "sort_col", .type = arguments[0]}};
    for (size_t i = 1; i + 1 < arguments.size(); ++i) {
        fields.push_back({.name = concat("col", i - 1), .type = arguments[i]});
    }
    return Type::array(Type::structure(std::move(fields)));
}

template <int direction>
void register_extreme(Registry& registry, std::string_view name, std::string_view description) {
    const auto over = [name](std::string_view type) {
        return concat(name, "(value ", type, ") -> ", type);
    };
    for (const std::string_view type : {"INTEGER", "BIGINT", "DATE", "TIME", "TIMESTAMP"}) {
        registry.aggregate<WholeExtreme<direction>>(over(type), description);
    }
    for (const std::string_view type : {"DECIMAL", "DOUBLE", "STRING", "BYTES"}) {
        registry.aggregate<Extreme<direction>>(over(type), description);
    }
}

}  // namespace

void register_ranking_aggregates(Registry& registry) {
    register_extreme<1>(registry, "MAX", "The highest value that is not NULL.");
    register_extreme<-1>(registry, "MIN", "The lowest value that is not NULL.");

    registry.aggregate<ArgExtreme<1>>(
        "ARG_MAX(result T, value U) -> T",
        "The `result` of the row with the highest value that is not NULL. On a tie it is the "
        "first row of a stream, and the lowest `result` of a table.",
        arg_extreme_type);
    registry.aggregate<ArgExtreme<-1>>(
        "ARG_MIN(result T, value U) -> T",
        "The `result` of the row with the lowest value that is not NULL. On a tie it is the "
        "first row of a stream, and the lowest `result` of a table.",
        arg_extreme_type);

    registry.aggregate<Top<false>>("TOPK(value T, k CONST INTEGER) -> ARRAY<T>",
                                   "The k highest values that are not NULL, the highest first.",
                                   top_type);
    registry.aggregate<Top<false>>(
        "TOPK(value T, others ANY..., k CONST INTEGER) -> ARRAY<STRUCT>",
        "The k rows with the highest values, as structs. The value is the field `sort_col`, and "
        "the others are `col0`, `col1` and so on.",
        top_type);
    registry.aggregate<Top<true>>(
        "TOPKDISTINCT(value T, k CONST INTEGER) -> ARRAY<T>",
        "The k highest different values that are not NULL, the highest first.", top_type);
}

}  // namespace weir
