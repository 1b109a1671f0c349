#include <numeric>
#include <vector>

#include "core/error.h"
#include "core/value_order.h"
#include "formats/schema_format.h"
#include "tests/fuzz/target.h"

namespace weir {
namespace {

const SchemaFormat& avro() {
    return *find_schema_format("AVRO");
}

/// Gives none for a bad record, and for a null. Unless `uses_columns`, it only checks them.
std::optional<std::vector<Value>> read(const Schema& writer, const FormatSpec& spec,
                                       std::string_view body, Arena& arena,
                                       bool uses_columns = true) {
    std::vector<int> targets(spec.columns.size(), -1);
    if (uses_columns) {
        std::iota(targets.begin(), targets.end(), 0);
    }
    std::vector<char> padded(body.size() + decoder_padding, '\xFF');
    body.copy(padded.data(), body.size());
    std::vector<Value> row(targets.size());
    const auto decoder = avro().body_decoder(writer, spec, targets);
    try {
        if (!decoder->decode({padded.data(), body.size()}, row.data(), arena)) {
            return std::nullopt;
        }
    } catch (const DataError&) {
        return std::nullopt;
    }
    for (Value& value : row) {
        value = value.copy_to(arena);
    }
    return row;
}

void check(const Schema& writer, const FormatSpec& spec, std::string_view body) {
    Arena arena;
    read(writer, spec, body, arena, false);
    const auto row = read(writer, spec, body, arena);
    if (!row) {
        return;
    }
    Bytes written;
    Schema own;
    try {
        avro().body_encoder(writer, spec)->encode(*row, written);
    } catch (const Error&) {
        written.clear();  // Not all that reads can be written in the same schema.
    }
    try {
        own = avro().schema_of(spec);
    } catch (const Error&) {
        return;
    }
    written.clear();
    require(avro().body_encoder(own, spec)->encode(*row, written), "a row can be written");
    const auto again = read(own, spec, written, arena);
    require(again && equal_values(Value::structure(*row), Value::structure(*again)),
            "a row reads back from the schema of its columns");
}

}  // namespace

/// The input is a schema on one line, and then a body.
void fuzz(std::string_view input) {
    const size_t line_end = std::min(input.find('\n'), input.size());
    const Schema writer{.type = "AVRO", .text = std::string(input.substr(0, line_end))};
    const std::string_view body = input.substr(std::min(line_end + 1, input.size()));
    Type type;
    try {
        type = avro().type_of(writer, {.name = "AVRO"});
    } catch (const Error&) {
        return;
    }
    check(writer, {.name = "AVRO", .columns = {{"V", type}}, .unwrapped = true}, body);
    if (type.is(TypeId::Struct) && !type.fields().empty()) {
        check(writer, {.name = "AVRO", .columns = {type.fields().begin(), type.fields().end()}},
              body);
    }
    for (const Type& other :
         {Type(TypeId::String), Type(TypeId::Integer), Type(TypeId::Double), Type(TypeId::Time),
          Type::decimal(6, 2), Type::map(TypeId::String, TypeId::Bigint),
          Type::array(Type::structure({{"A", TypeId::Timestamp}}))}) {
        check(writer, {.name = "AVRO", .columns = {{"A", other}, {"B", other}}}, body);
    }
}

}  // namespace weir
