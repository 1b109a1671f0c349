#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/bytes.h"
#include "core/type.h"

namespace weir {

class Arena;

/// One SQL value in 16 bytes, which knows its own kind and owns nothing: text and elements live in
/// a batch's memory. An accessor may be called only on a value of its kind.
class Value {
public:
    /// NULL.
    constexpr Value() = default;

    static Value boolean(bool flag) { return whole(TypeId::Boolean, flag ? 1 : 0); }
    static Value integer(int32_t number) { return whole(TypeId::Integer, number); }
    static Value bigint(int64_t number) { return whole(TypeId::Bigint, number); }
    /// Milliseconds since midnight.
    static Value time(int64_t millis) { return whole(TypeId::Time, millis); }
    /// Days since 1970.
    static Value date(int64_t days) { return whole(TypeId::Date, days); }
    /// Milliseconds since 1970.
    static Value timestamp(int64_t millis) { return whole(TypeId::Timestamp, millis); }
    /// Any of the six kinds above.
    static Value whole(TypeId kind, int64_t number) { return {kind, number}; }

    static Value real(double number) { return {TypeId::Double, std::bit_cast<int64_t>(number)}; }

    static Value string(std::string_view text) { return sized(TypeId::String, text); }
    static Value bytes(BytesView data) { return sized(TypeId::Bytes, data); }

    /// A decimal whose unscaled value fits 64 bits. As in Java, each decimal has its own scale.
    static Value decimal(int64_t unscaled, int scale) {
        return Value(TypeId::Decimal, unscaled).with_scale(scale);
    }
    /// Any other decimal: the shortest big-endian two's complement of its unscaled value.
    static Value wide_decimal(BytesView unscaled, int scale) {
        return sized(TypeId::Decimal, unscaled).with_scale(scale);
    }

    static Value array(std::span<const Value> items) { return nested(TypeId::Array, items); }
    /// A key, its value, the next key, and so on. No key stands twice.
    static Value map(std::span<const Value> pairs) { return nested(TypeId::Map, pairs); }
    /// The fields in the order of the type.
    static Value structure(std::span<const Value> fields) { return nested(TypeId::Struct, fields); }
    /// Any of the three kinds above.
    static Value nested(TypeId kind, std::span<const Value> items) {
        return {kind, items.data(), items.size()};
    }

    /// TypeId::Null for NULL.
    TypeId kind() const { return static_cast<TypeId>(tag_ & 0xFFU); }
    bool is_null() const { return tag_ == 0; }

    bool as_bool() const { return payload_ != 0; }
    /// Of a `whole` kind, or the unscaled value of a decimal that is not wide.
    int64_t as_int() const { return payload_; }
    double as_double() const { return std::bit_cast<double>(payload_); }
    /// Of a string, bytes, or a wide decimal.
    std::string_view as_bytes() const { return {std::bit_cast<const char*>(payload_), size()}; }
    /// Of an array, a map (two for each entry) or a struct.
    std::span<const Value> items() const { return {std::bit_cast<const Value*>(payload_), size()}; }

    int scale() const { return static_cast<int16_t>(tag_ >> 16U); }
    bool is_wide_decimal() const { return kind() == TypeId::Decimal && size() != 0; }

    /// The same value, with all that it points to copied into `arena`.
    Value copy_to(Arena& arena) const;

private:
    Value(TypeId kind, int64_t payload) : payload_(payload), tag_(static_cast<uint64_t>(kind)) {}
    Value(TypeId kind, const void* data, size_t size)
        : payload_(std::bit_cast<int64_t>(data)), tag_(static_cast<uint64_t>(kind) | size << 32U) {}

    static Value sized(TypeId kind, BytesView data) { return {kind, data.data(), data.size()}; }

    Value with_scale(int scale) const {
        Value scaled = *this;
        scaled.tag_ |= uint64_t{static_cast<uint16_t>(scale)} << 16U;
        return scaled;
    }

    size_t size() const { return tag_ >> 32U; }

    int64_t payload_ = 0;
    // Kind, scale and size share one word, so that a value travels in two registers.
    uint64_t tag_ = 0;
};

using Row = std::span<const Value>;

}  // namespace weir
