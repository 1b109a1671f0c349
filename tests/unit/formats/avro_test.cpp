#include <vector>

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/json_text.h"
#include "core/text.h"
#include "formats/schema_format.h"

namespace weir {
namespace {

using namespace std::string_literals;

const SchemaFormat& avro() {
    return *find_schema_format("AVRO");
}

/// A record with one field `a`.
Schema record_of(std::string_view type) {
    return {"AVRO",
            concat(R"({"type":"record","name":"R","fields":[{"name":"a","type":)", type, "}]}")};
}

/// As JSON, or the error's message.
std::string read(const Schema& writer, const Type& type, const Bytes& body, int target = 0) {
    const FormatSpec spec{.name = "AVRO", .columns = {{"A", type}}};
    const Bytes padded = body + Bytes(decoder_padding, '\x02');
    Arena arena;
    Value value;
    try {
        avro()
            .body_decoder(writer, spec, {&target, 1})
            ->decode({padded.data(), body.size()}, &value, arena);
    } catch (const Error& error) {
        return error.what();
    }
    std::string json;
    append_json(json, value, type);
    return json;
}

TEST(Avro, ReadsOrRefusesEachBody) {
    struct Case {
        std::string avro;
        Type type;
        Bytes body;
        std::string expected;
    };
    const Type numbers = Type::array(TypeId::Integer);
    const std::vector<Case> cases = {
        {R"("long")", TypeId::Bigint, "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01",
         "-9223372036854775808"},
        {R"("long")", TypeId::Bigint, Bytes(11, '\x80'), "more than 10 bytes"},
        {R"("long")", TypeId::Bigint, "\x80", "ends too early"},
        {R"("long")", TypeId::Integer, "\x80\x80\x80\x80\x10", "does not fit 32 bits"},
        {R"("int")", TypeId::String, "\x03", R"("-2")"},
        {R"("string")", TypeId::String, "\x01", "ends too early"},
        {R"("string")", TypeId::String, "\x02\xFF", "\"\xEF\xBF\xBD\""},
        {R"("string")", TypeId::Integer, "\x00"s, "`A`: an Avro string cannot be read as INTEGER"},
        {R"(["int","null"])", TypeId::Integer, "\x02", "null"},
        {R"(["int","null"])", TypeId::Integer, "\x04", "no such choice"},
        {R"(["int","null"])", TypeId::Integer, "", "ends too early"},
        {R"({"type":"long","logicalType":"timestamp-micros"})", TypeId::Timestamp, "\x01", "-1"},
        {R"({"type":"array","items":"int"})", numbers, "\x02\x02\x03\x04\x04\x06\x00"s, "[1,2,3]"},
        {R"({"type":"array","items":"null"})", numbers, "\xFE\xFF\xFF\x7F", "more items"},
        {R"({"type":"map","values":"int"})", Type::map(TypeId::String, TypeId::Integer),
         "\x04\x02k\x02\x02k\x04\x00"s, R"({"k":2})"},
        {R"(["null","R"])", Type::structure({{"B", TypeId::Integer}}), Bytes(5000, '\x02'),
         "nested too deeply"},
        {R"("Other")", TypeId::Integer, "", "Other is not defined"},
    };
    for (const Case& each : cases) {
        const std::string result = read(record_of(each.avro), each.type, each.body);
        EXPECT_NE(result.find(each.expected), std::string::npos) << each.avro << ": " << result;
    }
}

TEST(Avro, AnUnusedColumnStillHasToFit) {
    EXPECT_EQ(read(record_of(R"("int")"), TypeId::Bigint, "\x02", -1), "null");
    EXPECT_EQ(read(record_of(R"("int")"), TypeId::Boolean, "\x02", -1),
              "`A`: an Avro int cannot be read as BOOLEAN");
}

TEST(Avro, InfersNoFieldThroughWhichARecordHoldsItself) {
    const Schema list{"AVRO", R"({"type":"record","name":"L","fields":[
        {"name":"next","type":["null","L"]}, {"name":"n","type":"float"}]})"};
    EXPECT_EQ(avro().type_of(list, {}).to_string(), "STRUCT<`n` DOUBLE>");
}

TEST(Avro, NamesRecordsAsKsqlDbDoes) {
    const FormatSpec spec{.name = "AVRO",
                          .columns = {{"P", Type::structure({{"X", TypeId::Integer}})}},
                          .options = {{"SCHEMA_FULL_NAME", "a.B"}}};
    EXPECT_EQ(
        avro().schema_of(spec).text,
        R"({"type":"record","name":"B","namespace":"a","fields":[{"name":"P","type":["null",)"
        R"({"type":"record","name":"B_P","fields":[{"name":"X","type":["null","int"],)"
        R"("default":null}],"connect.name":"a.B_P"}],"default":null}],"connect.name":"a.B"})");
}

}  // namespace
}  // namespace weir
