#include "core/value_text.h"

#include <cmath>

#include <gtest/gtest.h>

namespace weir {
namespace {

TEST(ValueText, PrintsAsJavaDoes) {
    const std::pair<Value, std::string_view> cases[] = {
        {Value::real(3), "3.0"},
        {Value::real(-0.0), "-0.0"},
        {Value::real(0.1 + 0.2), "0.30000000000000004"},
        {Value::real(0.001), "0.001"},
        {Value::real(0.00099), "9.9E-4"},
        {Value::real(9999999.5), "9999999.5"},
        {Value::real(1e7), "1.0E7"},
        {Value::real(-1.25e100), "-1.25E100"},
        {Value::real(std::nextafter(0.0, 1.0)), "4.9E-324"},
        {Value::real(NAN), "NaN"},
        {Value::real(-HUGE_VAL), "-Infinity"},
        {Value::date(19782), "2024-02-29"},
        {Value::date(-719529), "-0001-12-31"},
        {Value::date(2932897), "+10000-01-01"},
        {Value::time(45'296'789), "12:34:56"},
        {Value::time(3'600'000), "01:00"},
        {Value::timestamp(-1), "1969-12-31T23:59:59.999"},
        {Value::timestamp(INT64_MAX), "+292278994-08-17T07:12:55.807"},
        {Value::bytes("weir"), "d2Vpcg=="},
    };
    for (const auto& [value, expected] : cases) {
        EXPECT_EQ(value_text(value, value.kind()), expected);
    }
}

TEST(ValueText, ReadsNumbers) {
    EXPECT_EQ(parse_double(" +1.5e2 "), 150);
    EXPECT_EQ(parse_double("-.5d"), -0.5);
    EXPECT_EQ(parse_double("1e999"), HUGE_VAL);
    EXPECT_EQ(parse_double("1e-999"), 0);
    for (const auto* text : {"", "-", ".", "inf", "1e", "+-1", "1 2"}) {
        EXPECT_EQ(parse_double(text), std::nullopt) << text;
    }
    EXPECT_EQ(parse_integer("+012"), 12);
    for (const auto* text : {"", "+", "+-1", "1.0", " 1", "9223372036854775808"}) {
        EXPECT_EQ(parse_integer(text), std::nullopt) << text;
    }
}

TEST(ValueText, CompletesPartialTimestamps) {
    const std::pair<std::string_view, std::string_view> cases[] = {
        {"2031", "2031-01-01T00:00:00.000"},
        {"2031-07", "2031-07-01T00:00:00.000"},
        {"2031-07-09T", "2031-07-09T00:00:00.000"},
        {"2031-07-09T08", "2031-07-09T08:00:00.000"},
        {"2031-07-09T24", "2031-07-10T00:00:00.000"},
        {"2031-07-09T08:15:30.5Z", "2031-07-09T08:15:30.500"},
        {"2031-07-09T08:15+02:30", "2031-07-09T05:45:00.000"},
        {"2031-07-09T23:00:00-0130", "2031-07-10T00:30:00.000"},
    };
    for (const auto& [text, expected] : cases) {
        EXPECT_EQ(value_text(Value::timestamp(parse_timestamp(text).value()), TypeId::Timestamp),
                  expected);
    }
    for (const auto* text : {"", "31", "2031-7", "2031-02-29", "2031-07-09 08", "2031-07-09T24:01",
                             "2031-07-09T08:60", "2031-07-09T08+2"}) {
        EXPECT_EQ(parse_timestamp(text), std::nullopt) << text;
    }
}

TEST(ValueText, ReadsDatesAndTimes) {
    EXPECT_EQ(parse_date("1970-02"), 31);
    EXPECT_EQ(parse_date("1970-02-01T00"), std::nullopt);
    EXPECT_EQ(parse_time("00:01"), 60'000);
    EXPECT_EQ(parse_time("00:00:01.25"), 1250);
    EXPECT_EQ(parse_time("24:00"), std::nullopt);
    EXPECT_EQ(parse_time("07"), std::nullopt);
}

}  // namespace
}  // namespace weir
