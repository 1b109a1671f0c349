#include "formats/coercion.h"

#include <algorithm>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "core/base64.h"
#include "core/decimal.h"
#include "core/text.h"
#include "core/utf8.h"
#include "core/value_text.h"

namespace weir {
namespace {

std::optional<Value> parse_as(std::string_view text, const Type& type, Arena& arena) {
    switch (type.id()) {
        case TypeId::Boolean:
            return Value::boolean(equals_ignoring_case(text, "true"));
        case TypeId::String:
            return Value::string(text);
        case TypeId::Double:
            if (const auto number = parse_double(text)) {
                return Value::real(*number);
            }
            break;
        case TypeId::Decimal:
            if (const auto number = decimal::parse(text, arena)) {
                return decimal::fit(*number, type, decimal::Rounding::Unnecessary, arena);
            }
            break;
        case TypeId::Bytes:
            if (const auto bytes = base64::decode_mime(text)) {
                return Value::bytes(arena.copy(*bytes));
            }
            break;
        case TypeId::Integer:
        case TypeId::Bigint:
        case TypeId::Date:
        case TypeId::Time:
        case TypeId::Timestamp:
            if (const auto number = parse_integer(text)) {
                const Value value = coerce_whole(*number, type.id());
                return value.as_int() == *number ? std::optional(value) : std::nullopt;
            }
            break;
        default:
            break;
    }
    return std::nullopt;
}

}  // namespace

Value coerce_text(std::string_view text, const Type& type, Arena& arena) {
    if (const auto value = parse_as(text, type, arena)) {
        return *value;
    }
    // The text stays out of the message, since messages are logged and records may be private.
    throw DataError(concat("the text is not a valid ", type.to_string()));
}

Value coerce_whole(int64_t number, TypeId kind) {
    if (kind == TypeId::Time && (number < 0 || number >= millis_per_day)) {
        throw DataError("a TIME is from 0 to 86399999 milliseconds");
    }
    const bool is_narrow = kind == TypeId::Integer || kind == TypeId::Date;
    return Value::whole(kind, is_narrow ? static_cast<int32_t>(number) : number);
}

std::string_view repaired_text(std::string_view text, Arena& arena) {
    return utf8::is_valid(text) ? text : arena.copy(utf8::repair(text));
}

void merge_repeated_keys(std::vector<Value>& pairs) {
    constexpr size_t searched_in_place = 32;
    const bool is_large = pairs.size() > searched_in_place;
    absl::flat_hash_map<std::string_view, size_t> places;
    places.reserve(is_large ? pairs.size() / 2 : 0);
    size_t kept = 0;
    for (size_t i = 0; i < pairs.size(); i += 2) {
        const std::string_view key = pairs[i].as_bytes();
        size_t place = is_large ? places.emplace(key, kept).first->second : 0;
        while (place < kept && pairs[place].as_bytes() != key) {
            place += 2;
        }
        pairs[place] = pairs[i];
        pairs[place + 1] = pairs[i + 1];
        kept = std::max(kept, place + 2);
    }
    pairs.resize(kept);
}

DataError error_in(std::string_view name, const DataError& cause) {
    return DataError(concat(quote_name(name), ": ", cause.what()));
}

}  // namespace weir
