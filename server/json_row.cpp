#include "server/json_row.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/base64.h"
#include "core/decimal.h"
#include "core/error.h"
#include "core/text.h"
#include "core/utf8.h"
#include "core/value_text.h"
#include "formats/format.h"
#include "formats/json_scanner.h"
#include "rest/requests.h"

namespace weir {
namespace {

std::optional<Value> whole(TypeId kind, std::optional<int64_t> number) {
    if (!number || (kind == TypeId::Integer && !std::in_range<int32_t>(*number))) {
        return std::nullopt;
    }
    return Value::whole(kind, *number);
}

std::optional<Value> from_text(std::string_view text, const Type& type, Arena& arena) {
    switch (type.id()) {
        case TypeId::String:
            return Value::string(text);
        case TypeId::Integer:
        case TypeId::Bigint:
            return whole(type.id(), parse_integer(trim(text)));
        case TypeId::Date:
            return whole(type.id(), parse_date(text));
        case TypeId::Time:
            return whole(type.id(), parse_time(text));
        case TypeId::Timestamp:
            return whole(type.id(), parse_timestamp(text));
        case TypeId::Double:
            if (const auto number = parse_double(text)) {
                return Value::real(*number);
            }
            return std::nullopt;
        case TypeId::Decimal:
            if (const auto number = decimal::parse(trim(text), arena)) {
                return decimal::fit(*number, type, decimal::Rounding::HalfUp, arena);
            }
            return std::nullopt;
        case TypeId::Bytes:
            if (const auto bytes = base64::decode(text)) {
                return Value::bytes(arena.copy(*bytes));
            }
            return std::nullopt;
        default:
            return std::nullopt;
    }
}

/// `guess` saves the search when members come in the order of the fields.
size_t find_field(std::span<const Field> fields, std::string_view name, size_t guess,
                  std::string_view what) {
    if (guess < fields.size() && fields[guess].name == name) {
        return guess;
    }
    auto found = std::ranges::find(fields, name, &Field::name);
    if (found == fields.end()) {
        found = std::ranges::find(fields, rest::name_in_json(name), &Field::name);
    }
    if (found == fields.end()) {
        throw DataError(concat("There is no ", what, ' ', rest::name_in_json(name), '.'));
    }
    return static_cast<size_t>(found - fields.begin());
}

/// It recurses only as deep as the types do.
class RowReader {
public:
    RowReader(std::string_view padded, Arena& arena) : in_(padded, arena), arena_(&arena) {}

    Row read_row(std::span<const Field> columns) {
        const Row row = read_members(columns, nullptr);
        if (in_.position() != in_.end()) {
            throw DataError("A row must be a JSON object on one line.");
        }
        return row;
    }

private:
    /// `column` is null for the row itself.
    Row read_members(std::span<const Field> fields, const Field* column) {
        auto* values = arena_->make_array<Value>(fields.size());
        const std::string_view what = column == nullptr ? "column" : "field";
        std::string_view name;
        for (size_t next = 0; in_.next_member(next == 0, name);) {
            const size_t place = find_field(fields, name, next, what);
            const Field& field = fields[place];
            if (!values[place].is_null()) {
                throw DataError(concat("The ", what, ' ', field.name, " is given twice."));
            }
            values[place] = read(field.type, column == nullptr ? field : *column);
            next = place + 1;
        }
        return {values, fields.size()};
    }

    Value read(const Type& type, const Field& column) {
        const JsonToken token = in_.peek();
        std::optional<Value> value;
        if (token == JsonToken::Null) {
            in_.read_null();
            value.emplace();
        } else if (token == JsonToken::String) {
            value = from_text(in_.read_string(), type, *arena_);
        } else if (token == JsonToken::Number && type.is_numeric()) {
            value = from_text(in_.read_number(), type, *arena_);
        } else if (token == JsonToken::Number && type.is(TypeId::Timestamp)) {
            value = whole(type.id(), parse_integer(in_.read_number()));
        } else if (token == JsonToken::Boolean && type.is(TypeId::Boolean)) {
            value = Value::boolean(in_.read_boolean());
        } else if (token == JsonToken::Array && type.is(TypeId::Array)) {
            value = read_array(type, column);
        } else if (token == JsonToken::Object && type.is(TypeId::Map)) {
            value = read_map(type, column);
        } else if (token == JsonToken::Object && type.is(TypeId::Struct)) {
            value = Value::structure(read_members(type.fields(), &column));
        }
        return checked(value, type, column);
    }

    Value read_array(const Type& type, const Field& column) {
        std::vector<Value> items;
        while (in_.next_element(items.empty())) {
            items.push_back(read(type.element(), column));
        }
        return Value::array(kept(items));
    }

    Value read_map(const Type& type, const Field& column) {
        std::vector<Value> pairs;
        std::set<std::string_view> keys;
        std::string_view key;
        while (in_.next_member(pairs.empty(), key)) {
            if (!keys.insert(key).second) {
                throw DataError(concat("A map in column ", column.name, " has a key twice."));
            }
            pairs.push_back(checked(from_text(key, type.key(), *arena_), type.key(), column));
            pairs.push_back(read(type.element(), column));
        }
        return Value::map(kept(pairs));
    }

    Row kept(const std::vector<Value>& values) {
        auto* copy = arena_->make_array<Value>(values.size());
        std::ranges::copy(values, copy);
        return {copy, values.size()};
    }

    static Value checked(std::optional<Value> value, const Type& type, const Field& column) {
        if (!value) {
            throw DataError(concat("A value of column ", column.name, " is not of type ",
                                   type.to_string(), '.'));
        }
        return *value;
    }

    JsonScanner in_;
    Arena* arena_;
};

}  // namespace

Row read_json_row(std::string_view text, std::span<const Field> columns, Arena& arena) {
    text = trim(text);
    if (!text.starts_with('{') || !utf8::is_valid(text)) {
        throw DataError("A row must be a JSON object on one line, in UTF-8.");
    }
    auto* padded = static_cast<char*>(arena.allocate(text.size() + decoder_padding));
    std::memset(padded + text.copy(padded, text.size()), 0, decoder_padding);
    return RowReader({padded, text.size()}, arena).read_row(columns);
}

}  // namespace weir
