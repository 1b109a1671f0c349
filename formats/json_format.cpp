#include "formats/json_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "core/json_text.h"
#include "core/text.h"
#include "core/utf8.h"
#include "formats/builtin.h"
#include "formats/coercion.h"
#include "formats/json_object_reader.h"

namespace weir {
namespace {

// Both decoders ignore what follows the first value, as ksqlDB does.

std::string_view without_byte_order_mark(std::string_view text) {
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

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

class BareDecoder final : public Decoder {
public:
    BareDecoder(const Field& column, int target, JsonDialect dialect)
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
            for (const unsigned shift : {12U, 8U, 4U, 0U}) {
                out += "0123456789ABCDEF"[(unit >> shift) & 0xFU];
            }
        }
    }
}

/// Writes the lead and then an integer, or ASCII that needs no escapes, and returns their end. Null
/// if the value is anything else, or there is no room before `limit`.
char* write_plain(std::string_view lead, Value value, char* out, char* limit) {
    const TypeId kind = value.kind();
    const bool is_integer =
        kind == TypeId::Integer || kind == TypeId::Bigint || kind == TypeId::Timestamp;
    if (!is_integer && kind != TypeId::String) {
        return nullptr;
    }
    const size_t longest = is_integer ? 20 : value.as_bytes().size() + 2;
    if (std::cmp_greater(lead.size() + longest, limit - out)) {
        return nullptr;
    }
    out += lead.copy(out, lead.size());
    if (is_integer) {
        return std::to_chars(out, limit, value.as_int()).ptr;
    }
    *out++ = '"';
    for (const char byte : value.as_bytes()) {
        if (static_cast<signed char>(byte) < ' ' || byte == '"' || byte == '\\') {
            return nullptr;
        }
        *out++ = byte;
    }
    *out++ = '"';
    return out;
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
        // Short integers and strings gather here, since each append to `out` is a call.
        std::array<char, 256> buffer;
        char* next = buffer.data();
        for (size_t i = 0; i < columns_.size(); ++i) {
            const auto& [lead, type] = columns_[i];
            if (char* end = write_plain(lead, row[i], next, &buffer.back())) {
                next = end;
                continue;
            }
            out.append(buffer.data(), static_cast<size_t>(next - buffer.data()));
            next = buffer.data();
            out += lead;
            const size_t start = out.size();
            append_json(out, row[i], type);
            escape_surrogate_pairs(out, start);
        }
        if (!unwrapped_) {
            *next++ = '}';
        }
        out.append(buffer.data(), static_cast<size_t>(next - buffer.data()));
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
        return std::make_unique<BareDecoder>(spec.columns[0], targets[0], dialect);
    }
    return std::make_unique<WrappedDecoder>(spec, targets, dialect);
}

const Format& json_format() {
    static const JsonFormat format;
    return format;
}

}  // namespace weir
