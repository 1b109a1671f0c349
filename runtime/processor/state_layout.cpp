#include "runtime/processor/state_layout.h"

#include <algorithm>

#include "core/decimal.h"
#include "core/error.h"
#include "core/text.h"
#include "core/value_codec.h"

namespace weir::processor {
namespace {

Value evolve(Value value, const Type& from, const Type& to, Arena& arena);

Value evolve_struct(Row values, const Type& from, const Type& to, Arena& arena) {
    const std::span<const Field> fields = to.fields();
    auto* evolved = arena.make_array<Value>(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
        const auto old = std::ranges::find(from.fields(), fields[i].name, &Field::name);
        if (old != from.fields().end()) {
            evolved[i] =
                evolve(values[old - from.fields().begin()], old->type, fields[i].type, arena);
        }
    }
    return Value::structure({evolved, fields.size()});
}

/// The planner has made sure that `to` holds every value of `from`.
Value evolve(Value value, const Type& from, const Type& to, Arena& arena) {
    if (value.is_null() || from == to) {
        return value;
    }
    if (to.is(TypeId::Struct)) {
        return evolve_struct(value.items(), from, to, arena);
    }
    if (to.is_nested()) {
        const Row items = value.items();
        auto* evolved = arena.make_array<Value>(items.size());
        for (size_t i = 0; i < items.size(); ++i) {
            const bool is_key = to.is(TypeId::Map) && i % 2 == 0;
            evolved[i] = is_key ? items[i] : evolve(items[i], from.element(), to.element(), arena);
        }
        return Value::nested(to.id(), {evolved, items.size()});
    }
    if (to.is(TypeId::Decimal)) {
        const Value number = from.is(TypeId::Decimal) ? value : Value::decimal(value.as_int(), 0);
        return decimal::rescale(number, to.scale(), decimal::Rounding::Unnecessary, arena);
    }
    return to.is(TypeId::Double) ? Value::real(static_cast<double>(value.as_int()))
                                 : Value::bigint(value.as_int());
}

}  // namespace

void put_element(Bytes& out, const StateVariable& variable, Value value) {
    put_varint(out, variable.earlier_types.size());
    put_value(out, value);
}

Value read_element(BytesView stored, const StateVariable& variable, Arena& arena) {
    const std::vector<Type>& earlier = variable.earlier_types;
    ByteReader in(stored);
    size_t version = in.varint();
    if (version > earlier.size()) {
        throw Unavailable(concat("the state ", variable.name, " was written by a replacement of ",
                                 "the processor that this server has not heard of yet"));
    }
    Value value = read_value(in, arena);
    // Step by step, so that a field that was dropped and added again starts as NULL.
    for (; version < earlier.size(); ++version) {
        const Type& next = version + 1 < earlier.size() ? earlier[version + 1] : variable.type;
        value = evolve(value, earlier[version], next, arena);
    }
    return value;
}

void StoredTimer::save(Bytes& out) const {
    out += on_clock ? '\1' : '\0';
    put_signed(out, time);
    put_signed(out, time - filed_at);
}

StoredTimer StoredTimer::load(BytesView stored) {
    ByteReader in(stored);
    StoredTimer timer{.on_clock = in.byte() != 0, .time = in.signed_varint()};
    timer.filed_at = timer.time - in.signed_varint();
    return timer;
}

}  // namespace weir::processor
