#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Numbers and booleans as people write them.
namespace weir::cli::load {

struct Number {
    /// As JSON writes it.
    std::string plain;
    /// Without leading zeros.
    size_t whole_digits = 0;
    size_t fraction_digits = 0;
    bool has_exponent = false;
    /// It is more likely a code than an amount: 007, +4930123456, 192.168.100.200.
    bool is_code = false;
    std::string_view currency;
};

/// Reads "-1234.5", "1,234.50", "1 234", "1'234", "(12)", "12-", "$5" and "1.5E+3". `mark` is the
/// decimal mark, and the other of point and comma may group digits. False if it is no number.
bool read_number(std::string_view text, char mark, Number& number);

/// Digits with no leading zero that fit a BIGINT, and perhaps a minus. It is the same with any
/// mark.
bool is_plain_integer(std::string_view text);

/// "NaN", "Infinity" or "-Infinity", for any spelling of them.
std::optional<std::string_view> read_non_finite(std::string_view text);

/// "true", "Y", "no", "WAHR" and so on, but no digit.
std::optional<bool> read_boolean(std::string_view text);

}  // namespace weir::cli::load
