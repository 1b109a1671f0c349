#include <span>

#include "core/json_text.h"
#include "core/text.h"
#include "formats/json_schema/shape.h"

namespace weir::json_schema {
namespace {

std::string nullable(const Type& type);

std::string logical(std::string_view type, std::string_view name, std::string_view width) {
    return concat(R"("type":")", type, R"(","title":"org.apache.kafka.connect.data.)", name,
                  R"(","connect.version":1,"connect.type":")", width, '"');
}

std::string properties(std::span<const Field> fields) {
    std::string text = R"("properties":{)";
    for (size_t i = 0; i < fields.size(); ++i) {
        text += i == 0 ? "" : ",";
        append_json_string(text, fields[i].name);
        text += concat(R"(:{"connect.index":)", i, ",", nullable(fields[i].type), "}");
    }
    return text + "}";
}

/// The members of the type's schema, without the braces.
std::string keywords(const Type& type) {
    switch (type.id()) {
        case TypeId::Boolean:
            return R"("type":"boolean")";
        case TypeId::Integer:
            return R"("type":"integer","connect.type":"int32")";
        case TypeId::Bigint:
            return R"("type":"integer","connect.type":"int64")";
        case TypeId::Double:
            return R"("type":"number","connect.type":"float64")";
        case TypeId::Decimal:
            return concat(logical("number", "Decimal", "bytes"),
                          R"(,"connect.parameters":{"scale":")", type.scale(),
                          R"(","connect.decimal.precision":")", type.precision(), R"("})");
        case TypeId::Bytes:
            return R"("type":"string","connect.type":"bytes")";
        case TypeId::Date:
            return logical("integer", "Date", "int32");
        case TypeId::Time:
            return logical("integer", "Time", "int32");
        case TypeId::Timestamp:
            return logical("integer", "Timestamp", "int64");
        case TypeId::Array:
            return concat(R"("type":"array","items":{)", nullable(type.element()), "}");
        case TypeId::Map: {
            // Kafka Connect makes an object only of a map whose keys cannot be null.
            const Field entry[] = {{"key", type.key()}, {"value", type.element()}};
            return concat(R"("type":"array","connect.type":"map","items":{"type":"object",)",
                          properties(entry), "}");
        }
        case TypeId::Struct:
            return concat(R"("type":"object",)", properties(type.fields()));
        default:
            return R"("type":"string")";
    }
}

std::string nullable(const Type& type) {
    return concat(R"("oneOf":[{"type":"null"},{)", keywords(type), "}]");
}

}  // namespace

std::string schema_text(const FormatSpec& spec) {
    if (spec.unwrapped) {
        return concat("{", nullable(spec.columns[0].type), "}");
    }
    std::string text = R"({"type":"object",)";
    if (const auto name = spec.options.find("SCHEMA_FULL_NAME"); name != spec.options.end()) {
        text += R"("title":)";
        append_json_string(text, name->second);
        text += ',';
    }
    return concat(text, properties(spec.columns), "}");
}

}  // namespace weir::json_schema
