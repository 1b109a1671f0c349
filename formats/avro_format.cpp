#include "formats/avro/codec.h"
#include "formats/builtin.h"
#include "formats/schema_format.h"

namespace weir {
namespace {

class AvroFormat final : public SchemaFormat {
public:
    AvroFormat()
        : SchemaFormat({.name = "AVRO",
                        .wraps = true,
                        .unwraps = true,
                        .options = {"SCHEMA_ID", "SCHEMA_FULL_NAME"}},
                       "AVRO") {}

    Schema schema_of(const FormatSpec& spec) const override {
        return {.type = "AVRO", .text = avro::schema_text(spec)};
    }

    Type type_of(const Schema& schema, const FormatSpec& /*spec*/) const override {
        return avro::sql_type(avro::ParsedSchema(schema).root());
    }

    std::unique_ptr<Decoder> body_decoder(const Schema& writer, const FormatSpec& spec,
                                          std::span<const int> targets) const override {
        return avro::make_reader(writer, spec, targets);
    }

    std::unique_ptr<Encoder> body_encoder(const Schema& schema,
                                          const FormatSpec& spec) const override {
        return avro::make_writer(schema, spec);
    }

private:
    void check(const FormatSpec& spec) const override { avro::schema_text(spec); }
};

}  // namespace

const Format& avro_format() {
    static const AvroFormat format;
    return format;
}

}  // namespace weir
