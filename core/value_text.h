#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/value.h"

// Values as text, and back, in the forms that ksqlDB uses. All times are in UTC.
namespace weir {

inline constexpr int64_t millis_per_day = 86'400'000;

/// Division and remainder that round down, as times before 1970 need. `divisor` is positive.
constexpr int64_t floor_divide(int64_t number, int64_t divisor) {
    return (number / divisor) - (number % divisor < 0 ? 1 : 0);
}
constexpr int64_t floor_modulo(int64_t number, int64_t divisor) {
    return (number % divisor) + (number % divisor < 0 ? divisor : 0);
}

/// As Java's Double.toString: "1.0", "1.0E7", "1.0E-4", "NaN", "-Infinity".
void append_double(std::string& out, double number);
/// "2021-03-04".
void append_date(std::string& out, int64_t days);
/// "05:06:07", or "05:06" where the seconds are zero. Milliseconds are not shown.
void append_time(std::string& out, int64_t millis);
/// "2021-03-04T05:06:07.089".
void append_timestamp(std::string& out, int64_t millis);

/// As CAST to STRING gives it: "[1, null]", "{a=1}", "Struct{A=1}". Bytes come as base64, and NULL
/// as "null". `type` supplies the names of a struct's fields.
void append_value(std::string& out, Value value, const Type& type);
std::string value_text(Value value, const Type& type);

/// As Java's Double.parseDouble, which ignores blanks at the ends.
std::optional<double> parse_double(std::string_view text);
/// As Java's Long.parseLong: a sign, digits, and nothing else.
std::optional<int64_t> parse_integer(std::string_view text);

/// "yyyy[-MM[-dd]]" to days.
std::optional<int64_t> parse_date(std::string_view text);
/// "HH:mm[:ss[.SSS]]" to milliseconds.
std::optional<int64_t> parse_time(std::string_view text);
/// "yyyy[-MM[-dd]][T[HH[:mm[:ss[.SSS]]]][offset]]" to milliseconds. The offset is "Z", or a sign
/// with "HH", "HHmm" or "HH:mm".
std::optional<int64_t> parse_timestamp(std::string_view text);

}  // namespace weir
