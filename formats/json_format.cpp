#include "formats/json_format.h"

#include <algorithm>
#include <utility>

#include "core/appender.h"
#include "core/byte_order_mark.h"
#include "core/hex.h"
#include "core/json_text.h"
#include "core/powers_of_ten.h"
#include "core/text.h"
#include "core/utf8.h"
#include "formats/builtin.h"
#include "formats/coercion.h"
#include "formats/json_object_reader.h"
#include "formats/json_words.h"

namespace weir {
namespace {

// Both decoders ignore what follows the first value, as ksqlDB does.

class WrappedDecoder final : public Decoder {
public:
    WrappedDecoder(const FormatSpec& spec, std::span<const int> targets, JsonDialect dialect)
        : reader_(spec.columns, targets, dialect) {}

    bool decode(BytesView bytes, Value* row, Arena& arena) override {
        JsonScanner in(without_byte_order_mark(bytes), arena);
        if (const JsonToken token = bytes.starts_with('{') ? JsonToken::Object : in.peek();
            token != JsonToken::Object) {
            in.skip_value();
            if (token == JsonToken::Null) {
                return false;
            }
            throw DataError(concat("expected a JSON object, and found ", describe(token)));
        }
        reader_.read(in, row);
        return true;
    }

private:
    JsonObjectReader reader_;
};

class BareJsonDecoder final : public Decoder {
public:
    BareJsonDecoder(const Field& column, int target, JsonDialect dialect)
        : name_(column.name), reader_(column.type, dialect), target_(target) {}

    bool decode(BytesView bytes, Value* row, Arena& arena) override {
        JsonScanner in(without_byte_order_mark(bytes), arena);
        try {
            const Value value = reader_.read(in);
            if (target_ >= 0) {
                row[target_] = value;
            }
            return !value.is_null();
        } catch (const DataError& error) {
            throw error_in(name_, error);
        }
    }

private:
    std::string name_;
    JsonValueReader reader_;
    int target_;
};

/// In topics, ksqlDB writes a character past U+FFFF as two escapes. A key that was spelt another
/// way would go to another partition.
void escape_surrogate_pairs(Bytes& out, size_t start) {
    if (utf8::is_ascii(BytesView(out).substr(start))) {
        return;
    }
    const Bytes text = out.substr(start);
    out.resize(start);
    for (size_t offset = 0; offset < text.size();) {
        const char32_t code_point = utf8::next(text, offset);
        if (code_point <= 0xFFFF) {
            utf8::append(out, code_point);
            continue;
        }
        const char32_t bits = code_point - 0x10000;
        for (const char32_t unit : {0xD800 + (bits >> 10U), 0xDC00 + (bits & 0x3FFU)}) {
            out += "\\u";
            hex::append(out, unit, 4, hex::Letters::Upper);
        }
    }
}

constexpr const auto& units_of_places = powers_of_ten<uint64_t, 18>;

[[gnu::always_inline]] inline void write_scaled(int64_t unscaled, size_t places, Appender& out) {
    // A sign, a point, 19 digits, and what is written past them.
    constexpr size_t longest = 32;
    char* start = out.room(longest);
    *start = '-';
    start += unscaled < 0 ? 1 : 0;
    const auto bits = static_cast<uint64_t>(unscaled);
    const uint64_t size = unscaled < 0 ? 0 - bits : bits;
    if (places == 0) {
        out.keep(json_words::write_number(start, size));
        return;
    }
    // A 1 in front keeps the fraction's zeros, and the point takes its place.
    const uint64_t unit = units_of_places[places];
    char* point = json_words::write_number(start, size / unit);
    out.keep(json_words::write_number(point, unit + (size % unit)));
    *point = '.';
}

/// Writes an integer, a short decimal, or ASCII that needs no escapes. False for anything else.
bool write_plain(Value value, Appender& out) {
    const TypeId kind = value.kind();
    if (kind == TypeId::Integer || kind == TypeId::Bigint || kind == TypeId::Timestamp) {
        write_scaled(value.as_int(), 0, out);
        return true;
    }
    if (kind == TypeId::Decimal && !value.is_wide_decimal() && value.scale() >= 0 &&
        value.scale() < std::ssize(units_of_places)) {
        write_scaled(value.as_int(), static_cast<size_t>(value.scale()), out);
        return true;
    }
    // The quotes, and what is written past the text.
    constexpr size_t margin = 32;
    const std::string_view text = value.as_bytes();
    if (kind != TypeId::String || text.size() > Appender::capacity - margin) {
        return false;
    }
    char* start = out.room(text.size() + margin);
    *start++ = '"';
    if (!json_words::copy_plain_text(start, text)) {
        return false;
    }
    char* end = start + text.size();
    *end = '"';
    out.keep(end + 1);
    return true;
}

class JsonEncoder final : public Encoder {
public:
    explicit JsonEncoder(const FormatSpec& spec) : unwrapped_(spec.unwrapped) {
        for (const auto& [name, type] : spec.columns) {
            std::string lead;
            if (!unwrapped_) {
                lead += columns_.empty() ? '{' : ',';
                append_json_string(lead, name);
                lead += ':';
                escape_surrogate_pairs(lead, 0);
            }
            columns_.push_back({.lead = std::move(lead), .type = type});
        }
    }

    bool encode(Row row, Bytes& out) override {
        if (unwrapped_ && row[0].is_null()) {
            return false;
        }
        Appender text(out);
        for (size_t i = 0; i < columns_.size(); ++i) {
            const auto& [lead, type] = columns_[i];
            text.bytes(lead);
            if (!write_plain(row[i], text)) {
                const size_t start = text.finish().size();
                append_json(out, row[i], type);
                escape_surrogate_pairs(out, start);
            }
        }
        if (!unwrapped_) {
            text.byte('}');
        }
        text.finish();
        return true;
    }

private:
    struct Column {
        /// All that stands between the previous value and this one.
        std::string lead;
        Type type;
    };

    std::vector<Column> columns_;
    bool unwrapped_;
};

bool has_only_string_keys(const Type& type) {
    if (type.is(TypeId::Struct)) {
        return std::ranges::all_of(type.fields(), has_only_string_keys, &Field::type);
    }
    if (type.is(TypeId::Map) && !type.key().is(TypeId::String)) {
        return false;
    }
    return !type.is_nested() || has_only_string_keys(type.element());
}

class JsonFormat final : public Format {
public:
    JsonFormat() : Format({.name = "JSON", .wraps = true, .unwraps = true}) {}

    std::unique_ptr<Decoder> decoder(const FormatSpec& spec, std::span<const int> targets,
                                     WriterSchemas* /*schemas*/) const override {
        return json_decoder(spec, targets, JsonDialect::Plain);
    }

    std::unique_ptr<Encoder> encoder(const FormatSpec& spec) const override {
        return std::make_unique<JsonEncoder>(spec);
    }

private:
    void check(const FormatSpec& spec) const override {
        for (const auto& [name, type] : spec.columns) {
            if (!has_only_string_keys(type)) {
                throw Error(concat("JSON only supports MAP types with STRING keys, and column ",
                                   quote_name(name), " is ", type.to_string(), "."));
            }
        }
    }
};

}  // namespace

std::unique_ptr<Decoder> json_decoder(const FormatSpec& spec, std::span<const int> targets,
                                      JsonDialect dialect) {
    if (spec.unwrapped) {
        return std::make_unique<BareJsonDecoder>(spec.columns[0], targets[0], dialect);
    }
    return std::make_unique<WrappedDecoder>(spec, targets, dialect);
}

const Format& json_format() {
    static const JsonFormat format;
    return format;
}

}  // namespace weir
