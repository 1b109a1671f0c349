#include <cmath>

#include "core/decimal.h"
#include "functions/aggregate/owned_value.h"
#include "functions/aggregate/stored_double.h"
#include "functions/families.h"
#include "functions/registry.h"

namespace weir {
namespace {

template <bool skips_null>
struct Count {
    using State = int64_t;
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    static int64_t weight(const Value* row) { return skips_null && row[0].is_null() ? 0 : 1; }
    static void add(State& state, const Value* row) { state += weight(row); }
    static void remove(State& state, const Value* row) { state -= weight(row); }
    static void merge(State& state, const State& other) { state += other; }
    static Value result(const State& state, Arena& /*arena*/) { return Value::bigint(state); }
    static void save(const State& state, Bytes& out) { put_signed(out, state); }
    static void load(State& state, ByteReader& in) { state = in.signed_varint(); }
};

/// Wraps around, as Java's integers do.
template <TypeId kind>
struct WholeSum {
    using State = uint64_t;
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    static uint64_t term(Value value) {
        return value.is_null() ? 0 : static_cast<uint64_t>(value.as_int());
    }
    static void add(State& state, const Value* row) { state += term(row[0]); }
    static void remove(State& state, const Value* row) { state -= term(row[0]); }
    static void merge(State& state, const State& other) { state += other; }
    static void save(const State& state, Bytes& out) {
        put_signed(out, static_cast<int64_t>(state));
    }
    static void load(State& state, ByteReader& in) {
        state = static_cast<uint64_t>(in.signed_varint());
    }

    static Value result(const State& state, Arena& /*arena*/) {
        return kind == TypeId::Integer ? Value::integer(static_cast<int32_t>(state))
                                       : Value::bigint(static_cast<int64_t>(state));
    }
};

struct DoubleSum {
    using State = double;
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    static double term(Value value) { return value.is_null() ? 0 : value.as_double(); }
    static void add(State& state, const Value* row) { state += term(row[0]); }
    static void remove(State& state, const Value* row) { state -= term(row[0]); }
    static void merge(State& state, const State& other) { state += other; }
    static Value result(const State& state, Arena& /*arena*/) { return Value::real(state); }
    static void save(const State& state, Bytes& out) { put_double(out, state); }
    static void load(State& state, ByteReader& in) { state = read_double(in); }
    static double as_double(const State& state) { return state; }
};

/// Stays exact past its type's precision, so that the order of rows does not matter. A sum that
/// does not fit fails as a result, until later rows bring it back.
class DecimalSum {
public:
    using State = OwnedValue;
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    explicit DecimalSum(const CallSite& site) : type_(site.result) {}

    void add(State& state, const Value* row) { apply(decimal::add, state, row[0]); }
    void remove(State& state, const Value* row) { apply(decimal::subtract, state, row[0]); }
    void merge(State& state, const State& other) { apply(decimal::add, state, other.get()); }
    Value result(const State& state, Arena& arena) const {
        return decimal::fit(total(state).copy_to(arena), type_, decimal::Rounding::HalfUp, arena);
    }
    static void save(const State& state, Bytes& out) { state.save(out); }
    static void load(State& state, ByteReader& in) { state.load(in); }
    static size_t heap_bytes(const State& state) { return state.heap_bytes(); }

private:
    static Value total(const State& state) {
        return state.get().is_null() ? Value::decimal(0, 0) : state.get();
    }

    void apply(Value (*operation)(Value, Value, Arena&), State& state, Value term) {
        if (!term.is_null()) {
            state.set(operation(total(state), term, scratch_));
        }
        if (scratch_.used() != 0) {
            scratch_.reset();
        }
    }

    Type type_;
    Arena scratch_;
};

/// A sum of integers that cannot overflow: `low + carries * 2^64`.
struct WideSum {
    struct State {
        int64_t low = 0;
        int64_t carries = 0;
    };

    static void add_term(State& state, int64_t term) {
        if (__builtin_add_overflow(state.low, term, &state.low)) {
            state.carries += term < 0 ? -1 : 1;
        }
    }

    static void add(State& state, const Value* row) { add_term(state, row[0].as_int()); }

    static void remove(State& state, const Value* row) {
        if (__builtin_sub_overflow(state.low, row[0].as_int(), &state.low)) {
            state.carries += row[0].as_int() < 0 ? 1 : -1;
        }
    }

    static void merge(State& state, const State& other) {
        add_term(state, other.low);
        state.carries += other.carries;
    }

    static void save(const State& state, Bytes& out) {
        put_signed(out, state.low);
        put_signed(out, state.carries);
    }

    static void load(State& state, ByteReader& in) {
        state = {.low = in.signed_varint(), .carries = in.signed_varint()};
    }

    static double as_double(const State& state) {
        return std::ldexp(static_cast<double>(state.carries), 64) + static_cast<double>(state.low);
    }
};

template <typename Sum>
struct Average {
    struct State {
        Sum::State sum{};
        int64_t count = 0;
    };
    static constexpr bool combinable = true;
    static constexpr bool commutative = true;

    static void add(State& state, const Value* row) {
        if (!row[0].is_null()) {
            Sum::add(state.sum, row);
            ++state.count;
        }
    }

    static void remove(State& state, const Value* row) {
        if (!row[0].is_null()) {
            Sum::remove(state.sum, row);
            --state.count;
        }
    }

    static void merge(State& state, const State& other) {
        Sum::merge(state.sum, other.sum);
        state.count += other.count;
    }

    static Value result(const State& state, Arena& /*arena*/) {
        return Value::real(
            state.count == 0 ? 0 : Sum::as_double(state.sum) / static_cast<double>(state.count));
    }

    static void save(const State& state, Bytes& out) {
        Sum::save(state.sum, out);
        put_signed(out, state.count);
    }

    static void load(State& state, ByteReader& in) {
        Sum::load(state.sum, in);
        state.count = in.signed_varint();
    }
};

template <typename Sum>
struct ListSum : Sum {
    static void add(Sum::State& state, const Value* row) { Sum::merge(state, total(row[0])); }

    static void remove(Sum::State& state, const Value* row) { state -= total(row[0]); }

    static Sum::State total(Value array) {
        typename Sum::State sum{};
        for (const Value& item : array.is_null() ? Row() : array.items()) {
            Sum::add(sum, &item);
        }
        return sum;
    }
};

}  // namespace

void register_total_aggregates(Registry& registry) {
    using IntegerSum = WholeSum<TypeId::Integer>;
    using BigintSum = WholeSum<TypeId::Bigint>;

    registry.aggregate<Count<true>>("COUNT(value ANY) -> BIGINT",
                                    "The number of rows in which the value is not NULL.");
    registry.aggregate<Count<false>>("COUNT() -> BIGINT",
                                     "The number of rows. Also written COUNT(*).");

    registry.aggregate<IntegerSum>(
        "SUM(value INTEGER) -> INTEGER",
        "The sum of the values that are not NULL, or 0 if there are none. It has the type of the "
        "values, so cast them if it could outgrow that.");
    registry.aggregate<BigintSum>("SUM(value BIGINT) -> BIGINT", "");
    registry.aggregate<DoubleSum>("SUM(value DOUBLE) -> DOUBLE", "");
    registry.aggregate<DecimalSum>("SUM(value DECIMAL) -> DECIMAL", "");

    registry.aggregate<ListSum<IntegerSum>>(
        "SUM_LIST(values ARRAY<INTEGER>) -> INTEGER",
        "The sum of all the elements of the arrays that are not NULL.");
    registry.aggregate<ListSum<BigintSum>>("SUM_LIST(values ARRAY<BIGINT>) -> BIGINT", "");
    registry.aggregate<ListSum<DoubleSum>>("SUM_LIST(values ARRAY<DOUBLE>) -> DOUBLE", "");

    registry.aggregate<Average<WideSum>>(
        "AVG(value INTEGER) -> DOUBLE",
        "The mean of the values that are not NULL, or 0 if there are none.");
    registry.aggregate<Average<WideSum>>("AVG(value BIGINT) -> DOUBLE", "");
    registry.aggregate<Average<DoubleSum>>("AVG(value DOUBLE) -> DOUBLE", "");
}

}  // namespace weir
