#include "functions/aggregate/owned_value.h"

#include <cstring>
#include <new>

#include "core/value_codec.h"

namespace weir {
namespace {

bool is_nested(Value value) {
    return value.kind() >= TypeId::Array;
}

bool has_bytes(Value value) {
    return value.kind() == TypeId::String || value.kind() == TypeId::Bytes ||
           value.is_wide_decimal();
}

size_t aligned(size_t size) {
    return (size + alignof(Value) - 1) / alignof(Value) * alignof(Value);
}

size_t memory_needed(Value value) {
    if (!is_nested(value)) {
        return has_bytes(value) ? aligned(value.as_bytes().size()) : 0;
    }
    size_t size = value.items().size_bytes();
    for (const Value item : value.items()) {
        size += memory_needed(item);
    }
    return size;
}

Value copy_into(char*& next, Value value) {
    if (is_nested(value)) {
        auto* items = reinterpret_cast<Value*>(next);
        next += value.items().size_bytes();
        for (size_t i = 0; i < value.items().size(); ++i) {
            new (items + i) Value(copy_into(next, value.items()[i]));
        }
        return Value::nested(value.kind(), {items, value.items().size()});
    }
    if (!has_bytes(value)) {
        return value;
    }
    BytesView bytes;
    if (!value.as_bytes().empty()) {
        std::memmove(next, value.as_bytes().data(), value.as_bytes().size());
        bytes = {next, value.as_bytes().size()};
        next += aligned(bytes.size());
    }
    if (value.kind() == TypeId::Decimal) {
        return Value::wide_decimal(bytes, value.scale());
    }
    return value.kind() == TypeId::String ? Value::string(bytes) : Value::bytes(bytes);
}

}  // namespace

void OwnedValue::set(Value value) {
    const size_t needed = memory_needed(value);
    std::unique_ptr<char[]> previous;
    if (needed > capacity_ || (needed != 0 && is_nested(value))) {
        previous = std::move(memory_);
        memory_ = std::make_unique_for_overwrite<char[]>(needed);
        capacity_ = needed;
    }
    char* next = memory_.get();
    value_ = copy_into(next, value);
}

void OwnedValue::save(Bytes& out) const {
    put_value(out, value_);
}

void OwnedValue::load(ByteReader& in) {
    thread_local Arena elements;
    elements.reset();
    set(read_value(in, elements));
}

}  // namespace weir
