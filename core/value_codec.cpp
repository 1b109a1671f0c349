#include "core/value_codec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "core/error.h"

namespace weir {
namespace {

constexpr uint8_t wide_decimal_tag = 0x40;
constexpr uint64_t sign_bit = uint64_t{1} << 63U;

[[noreturn]] void damaged() {
    throw StorageError("stored data is damaged: it holds a value of an unknown kind");
}

Value* read_values(ByteReader& in, size_t count, size_t width, Arena& arena) {
    if (count > in.rest().size()) {
        damaged();
    }
    auto* values = arena.make_array<Value>(std::max(count, width));
    for (size_t i = 0; i < count; ++i) {
        values[i] = read_value(in, arena);
    }
    return values;
}

// Text ends with 00 00, and a zero byte within it is 00 01.
void put_terminated(Bytes& out, BytesView text) {
    // Keys are mostly short, and a loop over a few bytes costs less than the library's calls.
    std::array<char, 64> escaped;
    size_t size = 0;
    for (const char byte : text) {
        escaped[size++] = byte;
        escaped[size] = '\1';
        size += byte == '\0' ? 1 : 0;
        if (size + 4 > escaped.size()) {
            out.append(escaped.data(), std::exchange(size, 0));
        }
    }
    escaped[size] = escaped[size + 1] = '\0';
    out.append(escaped.data(), size + 2);
}

BytesView read_terminated(ByteReader& in, Arena& arena) {
    const BytesView stored = in.take(in.rest().find(BytesView("\0\0", 2)));
    in.take(2);
    char* text = static_cast<char*>(arena.allocate(stored.size()));
    size_t size = 0;
    for (size_t i = 0; i < stored.size(); i += stored[i] == '\0' ? 2 : 1) {
        text[size++] = stored[i];
    }
    return {text, size};
}

// The decimals of one key column share its scale, so the unscaled value decides: first its signed
// length, which is 0 for 64 bits, and then its bytes.
void put_decimal_key(Bytes& out, Value value) {
    if (value.is_wide_decimal()) {
        const auto size = static_cast<int64_t>(value.as_bytes().size());
        put_ordered(out, static_cast<signed char>(value.as_bytes()[0]) < 0 ? -size : size);
        out += value.as_bytes();
    } else {
        put_ordered(out, 0);
        put_ordered(out, value.as_int());
    }
    put_signed(out, value.scale());
}

Value read_decimal_key(ByteReader& in, Arena& arena) {
    const int64_t size = in.ordered();
    if (size == 0) {
        const int64_t unscaled = in.ordered();
        return Value::decimal(unscaled, static_cast<int>(in.signed_varint()));
    }
    const BytesView unscaled = arena.copy(in.take(std::abs(size)));
    return Value::wide_decimal(unscaled, static_cast<int>(in.signed_varint()));
}

void put_key_value(Bytes& out, Value value) {
    out += static_cast<char>(value.kind());
    switch (value.kind()) {
        case TypeId::Null:
            return;
        case TypeId::Double: {
            const double number = std::isnan(value.as_double()) ? NAN : value.as_double();
            const auto bits = std::bit_cast<uint64_t>(number);
            put_big_endian(out, (bits & sign_bit) != 0 ? ~bits : bits | sign_bit);
            return;
        }
        case TypeId::String:
        case TypeId::Bytes:
            put_terminated(out, value.as_bytes());
            return;
        case TypeId::Decimal:
            put_decimal_key(out, value);
            return;
        case TypeId::Array:
        case TypeId::Map:
        case TypeId::Struct:
            for (const Value item : value.items()) {
                out += '\1';
                put_key_value(out, item);
            }
            out += '\0';
            return;
        default:
            put_ordered(out, value.as_int());
    }
}

Value read_key_value(ByteReader& in, Arena& arena) {
    const auto kind = static_cast<TypeId>(in.byte());
    switch (kind) {
        case TypeId::Null:
            return {};
        case TypeId::Double: {
            const uint64_t bits = in.big_endian();
            return Value::real(
                std::bit_cast<double>((bits & sign_bit) != 0 ? bits ^ sign_bit : ~bits));
        }
        case TypeId::String:
            return Value::string(read_terminated(in, arena));
        case TypeId::Bytes:
            return Value::bytes(read_terminated(in, arena));
        case TypeId::Decimal:
            return read_decimal_key(in, arena);
        case TypeId::Array:
        case TypeId::Map:
        case TypeId::Struct: {
            std::vector<Value> items;
            while (in.byte() != 0) {
                items.push_back(read_key_value(in, arena));
            }
            auto* kept = arena.make_array<Value>(items.size());
            std::ranges::copy(items, kept);
            return Value::nested(kind, {kept, items.size()});
        }
        default:
            if (kind > TypeId::Struct) {
                damaged();
            }
            return Value::whole(kind, in.ordered());
    }
}

}  // namespace

void put_value(Bytes& out, Value value) {
    if (value.is_wide_decimal()) {
        out += static_cast<char>(wide_decimal_tag);
        put_signed(out, value.scale());
        put_sized(out, value.as_bytes());
        return;
    }
    out += static_cast<char>(value.kind());
    switch (value.kind()) {
        case TypeId::Null:
            return;
        case TypeId::Double:
            put_big_endian(out, std::bit_cast<uint64_t>(value.as_double()));
            return;
        case TypeId::String:
        case TypeId::Bytes:
            put_sized(out, value.as_bytes());
            return;
        case TypeId::Decimal:
            put_signed(out, value.scale());
            put_signed(out, value.as_int());
            return;
        case TypeId::Array:
        case TypeId::Map:
        case TypeId::Struct:
            put_row(out, value.items());
            return;
        default:
            put_signed(out, value.as_int());
    }
}

Value read_value(ByteReader& in, Arena& arena) {
    const uint8_t tag = in.byte();
    if (tag == wide_decimal_tag) {
        const auto scale = static_cast<int>(in.signed_varint());
        return Value::wide_decimal(in.sized(), scale);
    }
    const auto kind = static_cast<TypeId>(tag);
    switch (kind) {
        case TypeId::Null:
            return {};
        case TypeId::Double:
            return Value::real(std::bit_cast<double>(in.big_endian()));
        case TypeId::String:
            return Value::string(in.sized());
        case TypeId::Bytes:
            return Value::bytes(in.sized());
        case TypeId::Decimal: {
            const auto scale = static_cast<int>(in.signed_varint());
            return Value::decimal(in.signed_varint(), scale);
        }
        case TypeId::Array:
        case TypeId::Map:
        case TypeId::Struct: {
            const size_t count = in.varint();
            return Value::nested(kind, {read_values(in, count, count, arena), count});
        }
        default:
            if (kind > TypeId::Struct) {
                damaged();
            }
            return Value::whole(kind, in.signed_varint());
    }
}

void put_row(Bytes& out, Row row) {
    put_varint(out, row.size());
    for (const Value value : row) {
        put_value(out, value);
    }
}

Value* read_row(ByteReader& in, size_t width, Arena& arena) {
    const size_t count = in.varint();
    return read_values(in, count, width, arena);
}

void put_key(Bytes& out, Row key) {
    for (const Value value : key) {
        put_key_value(out, value);
    }
}

Value* read_key(ByteReader& in, size_t width, Arena& arena) {
    auto* key = arena.make_array<Value>(width);
    for (size_t i = 0; i < width; ++i) {
        key[i] = read_key_value(in, arena);
    }
    return key;
}

}  // namespace weir
