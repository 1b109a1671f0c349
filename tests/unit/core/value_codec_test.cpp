#include "core/value_codec.h"

#include <cmath>

#include <gtest/gtest.h>

#include "core/error.h"

namespace weir {
namespace {

using namespace std::string_view_literals;

Bytes as_key(Value value) {
    Bytes key;
    put_key(key, {&value, 1});
    return key;
}

Bytes as_value(Value value) {
    Bytes bytes;
    put_value(bytes, value);
    return bytes;
}

TEST(ValueCodec, KeysSortAsTheirValuesAndBothFormsReadBack) {
    const std::string long_text = "b" + std::string(100, '\0') + std::string(100, 'x');
    const std::vector<Value> pair = {Value::integer(1), Value::string("a")};
    const std::vector<std::vector<Value>> ascending = {
        {Value(), Value::bigint(INT64_MIN), Value::bigint(-1), Value::bigint(0), Value::bigint(256),
         Value::bigint(INT64_MAX)},
        {Value::real(-HUGE_VAL), Value::real(-1.5), Value::real(0), Value::real(1e-300),
         Value::real(HUGE_VAL), Value::real(std::nan(""))},
        {Value::string(""), Value::string("\0"sv), Value::string("\0\0"sv), Value::string("\0a"sv),
         Value::string("a"), Value::string("ab"), Value::string(long_text),
         Value::string("\xC3\xA9")},
        {Value::wide_decimal("\x80\0\0\0\0\0\0\0\0\0"sv, 2),
         Value::wide_decimal("\xFF\0\0\0\0\0\0\0\0"sv, 2), Value::decimal(-5, 2),
         Value::decimal(7, 2), Value::wide_decimal("\x01\0\0\0\0\0\0\0\0"sv, 2)},
        {Value::array({}), Value::array({pair.data(), 1}), Value::array(pair)},
    };
    Arena arena;
    for (const auto& values : ascending) {
        Bytes last;
        for (const Value value : values) {
            const Bytes key = as_key(value);
            EXPECT_LT(last, key);
            EXPECT_TRUE(last.empty() || !key.starts_with(last));
            last = key;

            ByteReader key_reader(key);
            EXPECT_EQ(as_value(*read_key(key_reader, 1, arena)), as_value(value));
            const Bytes stored = as_value(value);
            ByteReader value_reader(stored);
            EXPECT_EQ(as_key(read_value(value_reader, arena)), key);
            EXPECT_TRUE(key_reader.empty() && value_reader.empty());
        }
    }
}

TEST(ValueCodec, TheStoredBytesNeverChange) {
    const std::vector<Value> row = {Value::integer(-2), Value(), Value::string("hi"),
                                    Value::decimal(150, 2)};
    Bytes stored;
    put_row(stored, row);
    EXPECT_EQ(stored, "\x04\x02\x03\x00\x06\x02hi\x04\x04\xAC\x02"sv);
    EXPECT_EQ(as_key(row[2]), "\x06hi\0\0"sv);
    EXPECT_EQ(as_key(row[0]), "\x02\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFE"sv);
}

TEST(ValueCodec, AShortRowIsPaddedAndADamagedOneRefused) {
    Arena arena;
    ByteReader whole("\x01\x02\x06"sv);
    const Value* row = read_row(whole, 2, arena);
    EXPECT_EQ(row[0].as_int(), 3);
    EXPECT_TRUE(row[1].is_null());

    for (const BytesView damaged : {"\x01\x06\x05hi"sv, "\x01\x33"sv, "\x7F"sv}) {
        ByteReader in(damaged);
        EXPECT_THROW(read_row(in, 1, arena), StorageError);
    }
}

}  // namespace
}  // namespace weir
