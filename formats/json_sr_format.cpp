#include <algorithm>

#include "core/error.h"
#include "formats/builtin.h"
#include "formats/json_format.h"
#include "formats/json_schema/shape.h"
#include "formats/schema_format.h"

namespace weir {
namespace {

bool has_map(const Type& type) {
    if (type.is(TypeId::Struct)) {
        return std::ranges::any_of(type.fields(), has_map, &Field::type);
    }
    return type.is(TypeId::Map) || (type.is(TypeId::Array) && has_map(type.element()));
}

class JsonSrFormat final : public SchemaFormat {
public:
    JsonSrFormat()
        : SchemaFormat({.name = "JSON_SR",
                        .wraps = true,
                        .unwraps = true,
                        .options = {"SCHEMA_ID", "SCHEMA_FULL_NAME"}},
                       "JSON") {}

    Schema schema_of(const FormatSpec& spec) const override {
        return {.type = "JSON", .text = json_schema::schema_text(spec)};
    }

    Type type_of(const Schema& schema, const FormatSpec& /*spec*/) const override {
        if (const auto type = json_schema::type_of(json_schema::shape_of(schema))) {
            return *type;
        }
        throw Error("The JSON schema names no type that SQL has.");
    }

    /// JSON describes itself, so the writer's schema has nothing to add.
    std::unique_ptr<Decoder> body_decoder(const Schema& /*writer*/, const FormatSpec& spec,
                                          std::span<const int> targets) const override {
        return json_decoder(spec, targets, JsonDialect::Connect);
    }

    std::unique_ptr<Encoder> body_encoder(const Schema& schema,
                                          const FormatSpec& spec) const override {
        if (schema == schema_of(spec) &&
            std::ranges::none_of(spec.columns, has_map, &Field::type)) {
            return json_format().encoder(spec);
        }
        return json_schema::shaped_encoder(json_schema::shape_of(schema), spec);
    }

private:
    void check(const FormatSpec& spec) const override {
        json_format().validate({.columns = spec.columns});
    }
};

}  // namespace

const Format& json_sr_format() {
    static const JsonSrFormat format;
    return format;
}

}  // namespace weir
