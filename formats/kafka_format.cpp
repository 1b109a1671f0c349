#include <bit>
#include <cmath>
#include <limits>

#include "core/text.h"
#include "formats/builtin.h"
#include "formats/coercion.h"

namespace weir {
namespace {

class KafkaDecoder final : public Decoder {
public:
    KafkaDecoder(Field column, int target) : column_(std::move(column)), target_(target) {}

    bool decode(BytesView bytes, Value* row, Arena& arena) override {
        const Value value = read(bytes, arena);
        if (target_ >= 0) {
            row[target_] = value;
        }
        return true;
    }

private:
    Value read(BytesView bytes, Arena& arena) const {
        switch (column_.type.id()) {
            case TypeId::Integer:
                return Value::integer(static_cast<int32_t>(big_endian(bytes, 4)));
            case TypeId::Bigint:
                return Value::bigint(static_cast<int64_t>(big_endian(bytes, 8)));
            case TypeId::Double:
                return Value::real(std::bit_cast<double>(big_endian(bytes, 8)));
            case TypeId::String:
                return Value::string(repaired_text(bytes, arena));
            default:
                return Value::bytes(bytes);
        }
    }

    uint64_t big_endian(BytesView bytes, size_t size) const {
        if (bytes.size() != size) {
            throw error_in(column_.name,
                           DataError(concat("a KAFKA ", column_.type.to_string(), " has ", size,
                                            " bytes, not ", bytes.size())));
        }
        uint64_t number = 0;
        for (const char byte : bytes) {
            number = (number << 8U) | static_cast<unsigned char>(byte);
        }
        return number;
    }

    Field column_;
    int target_;
};

class KafkaEncoder final : public Encoder {
public:
    explicit KafkaEncoder(TypeId type) : type_(type) {}

    bool encode(Row row, Bytes& out) override {
        const Value value = row[0];
        if (value.is_null()) {
            return false;
        }
        if (type_ == TypeId::Integer) {
            put_big_endian(out, static_cast<uint64_t>(value.as_int()) << 32U);
            out.resize(out.size() - 4);
        } else if (type_ == TypeId::Bigint) {
            put_big_endian(out, static_cast<uint64_t>(value.as_int()));
        } else if (type_ == TypeId::Double) {
            // Java writes every NaN alike, so that all go to one partition.
            constexpr double nan = std::numeric_limits<double>::quiet_NaN();
            const double number = value.as_double();
            put_big_endian(out, std::bit_cast<uint64_t>(std::isnan(number) ? nan : number));
        } else {
            out += value.as_bytes();
        }
        return true;
    }

private:
    TypeId type_;
};

class KafkaFormat final : public Format {
public:
    KafkaFormat() : Format({.name = "KAFKA", .unwraps = true}) {}

    std::unique_ptr<Decoder> decoder(const FormatSpec& spec, std::span<const int> targets,
                                     WriterSchemas* /*schemas*/) const override {
        return std::make_unique<KafkaDecoder>(spec.columns[0], targets[0]);
    }

    std::unique_ptr<Encoder> encoder(const FormatSpec& spec) const override {
        return std::make_unique<KafkaEncoder>(spec.columns[0].type.id());
    }

private:
    void check(const FormatSpec& spec) const override {
        const std::string_view way_out =
            spec.is_key ? " Use KEY_FORMAT='JSON'." : " Use VALUE_FORMAT='JSON'.";
        if (spec.columns.size() > 1) {
            throw Error(concat("The KAFKA format holds a single column, and the ",
                               spec.is_key ? "key" : "value", " has ", spec.columns.size(), ".",
                               way_out));
        }
        for (const auto& [name, type] : spec.columns) {
            if (!type.is(TypeId::Integer) && !type.is(TypeId::Bigint) && !type.is(TypeId::Double) &&
                !type.is(TypeId::String) && !type.is(TypeId::Bytes)) {
                throw Error(concat("The KAFKA format does not support type ", type_name(type.id()),
                                   ", of column ", quote_name(name), ".", way_out));
            }
        }
    }
};

}  // namespace

const Format& kafka_format() {
    static const KafkaFormat format;
    return format;
}

}  // namespace weir
