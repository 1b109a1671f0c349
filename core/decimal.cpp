#include "core/decimal.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <iterator>

#include <boost/multiprecision/cpp_int.hpp>

#include "core/ascii.h"
#include "core/error.h"
#include "core/powers_of_ten.h"
#include "core/text.h"
#include "core/three_way.h"
#include "core/value_text.h"

// Each operation is tried in 128 bits, and is done again without a bound if that overflows.
namespace weir::decimal {
namespace {

using Int128 = __int128;
using Unsigned128 = unsigned __int128;
using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;

constexpr int narrow_digits = 38;
constexpr const auto& narrow_powers = powers_of_ten<Int128, narrow_digits>;

// A digit takes log2(10) = 3.3219 bits.
constexpr size_t max_bits = size_t{max_digits} * 3322 / 1000;

[[noreturn]] void too_large() {
    throw DataError(concat("a decimal has more than ", max_digits, " digits"));
}

void check_scale(int scale) {
    if (scale > max_digits || scale < -max_digits) {
        too_large();
    }
}

template <typename Int>
Int magnitude(const Int& number) {
    return number < 0 ? Int(-number) : number;
}

bool is_negative(BytesView unscaled) {
    return !unscaled.empty() && static_cast<signed char>(unscaled.front()) < 0;
}

BytesView shortest(BytesView unscaled) {
    while (unscaled.size() > 1 &&
           unscaled[0] == (is_negative(unscaled.substr(1)) ? '\xFF' : '\0')) {
        unscaled.remove_prefix(1);
    }
    return unscaled;
}

Int128 read_128(BytesView unscaled) {
    Unsigned128 bits = is_negative(unscaled) ? ~Unsigned128{0} : 0;
    for (const char byte : unscaled) {
        bits = bits << 8U | static_cast<uint8_t>(byte);
    }
    return static_cast<Int128>(bits);
}

std::array<char, 16> write_128(Int128 number) {
    std::array<char, 16> bytes{};
    auto bits = static_cast<Unsigned128>(number);
    for (size_t i = bytes.size(); i-- > 0; bits >>= 8U) {
        bytes[i] = static_cast<char>(bits);
    }
    return bytes;
}

bool is_narrow(Int128 number) {
    return number < narrow_powers.back() && number > -narrow_powers.back();
}

/// The unscaled value with `zeros` more digits, if that makes at most 38.
[[gnu::always_inline]] inline std::optional<Int128> narrow(Value number, int zeros = 0) {
    if (zeros == 0 && !number.is_wide_decimal()) [[likely]] {
        return number.as_int();
    }
    if (zeros > narrow_digits || (number.is_wide_decimal() && number.as_bytes().size() > 16)) {
        return std::nullopt;
    }
    Int128 unscaled = number.is_wide_decimal() ? read_128(number.as_bytes()) : number.as_int();
    if (zeros != 0 && __builtin_mul_overflow(unscaled, narrow_powers[zeros], &unscaled)) {
        return std::nullopt;
    }
    return is_narrow(unscaled) ? std::optional(unscaled) : std::nullopt;
}

/// The unscaled value with `zeros` more digits.
Big big(Value number, int zeros = 0) {
    Big unscaled;
    if (number.is_wide_decimal()) {
        const BytesView bytes = number.as_bytes();
        const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
        import_bits(unscaled, first, first + bytes.size(), 8);
        if (is_negative(bytes)) {
            unscaled -= Big(1) << (8 * bytes.size());
        }
    } else {
        unscaled = number.as_int();
    }
    return zeros == 0 ? unscaled : unscaled * pow(Big(10), zeros);
}

Value make(Int128 unscaled, int scale, Arena& arena) {
    check_scale(scale);
    if (unscaled >= INT64_MIN && unscaled <= INT64_MAX) {
        return Value::decimal(static_cast<int64_t>(unscaled), scale);
    }
    const auto bytes = write_128(unscaled);
    return Value::wide_decimal(arena.copy(shortest({bytes.data(), bytes.size()})), scale);
}

Value make(const Big& unscaled, int scale, Arena& arena) {
    // The bits of a negative number are those of its magnitude less one, inverted.
    const bool negative = unscaled < 0;
    Bytes bytes(1, '\0');
    export_bits(negative ? -unscaled - 1 : unscaled, std::back_inserter(bytes), 8);
    if (negative) {
        for (char& byte : bytes) {
            byte = static_cast<char>(~static_cast<unsigned>(static_cast<uint8_t>(byte)));
        }
    }
    return from_unscaled(bytes, scale, arena);
}

std::string digits_of(Value number) {
    if (number.is_wide_decimal()) {
        return magnitude(big(number)).str();
    }
    return std::to_string(static_cast<uint64_t>(magnitude(Int128{number.as_int()})));
}

template <typename Int>
Int divide_rounded(const Int& dividend, const Int& divisor, Rounding rounding) {
    Int quotient = dividend / divisor;
    const Int lost = magnitude<Int>(dividend % divisor);
    if (lost == 0) {
        return quotient;
    }
    const bool negative = (dividend < 0) != (divisor < 0);
    const Int missing = magnitude(divisor) - lost;
    bool away = false;
    switch (rounding) {
        case Rounding::Unnecessary:
            throw DataError("a decimal has more digits after the point than its type allows");
        case Rounding::Down:
            break;
        case Rounding::Up:
            away = true;
            break;
        case Rounding::Floor:
            away = negative;
            break;
        case Rounding::Ceiling:
            away = !negative;
            break;
        case Rounding::HalfUp:
            away = lost >= missing;
            break;
        case Rounding::HalfDown:
            away = lost > missing;
            break;
        case Rounding::HalfEven:
            away = lost > missing || (lost == missing && quotient % 2 != 0);
            break;
    }
    if (away) {
        quotient += negative ? -1 : 1;
    }
    return quotient;
}

void check_divisor(Value divisor) {
    if (sign(divisor) == 0) {
        throw DataError("division by zero");
    }
}

bool all_digits(std::string_view text) {
    return std::ranges::all_of(text, is_digit);
}

template <typename Int>
Int read_digits(std::string_view whole, std::string_view fraction, bool negative) {
    Int unscaled = 0;
    for (const std::string_view part : {whole, fraction}) {
        for (const char digit : part) {
            unscaled *= 10;
            unscaled += digit - '0';
        }
    }
    return negative ? Int(-unscaled) : unscaled;
}

}  // namespace

std::optional<Value> parse(std::string_view text, Arena& arena) {
    int64_t exponent = 0;
    if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
        const auto written = parse_integer(text.substr(mark + 1));
        if (!written || *written > INT32_MAX || *written < INT32_MIN) {
            return std::nullopt;
        }
        exponent = *written;
        text = text.substr(0, mark);
    }
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
    const size_t point = std::min(text.find('.'), text.size());
    const std::string_view whole = text.substr(0, point);
    const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
    const size_t digits = whole.size() + fraction.size();
    const int64_t scale = static_cast<int64_t>(fraction.size()) - exponent;
    if (digits == 0 || digits > max_digits || std::abs(scale) > max_digits || !all_digits(whole) ||
        !all_digits(fraction)) {
        return std::nullopt;
    }
    if (digits <= narrow_digits) {
        return make(read_digits<Int128>(whole, fraction, negative), static_cast<int>(scale), arena);
    }
    return make(read_digits<Big>(whole, fraction, negative), static_cast<int>(scale), arena);
}

void append(std::string& out, Value number) {
    std::string digits = digits_of(number);
    if (number.scale() > 0) {
        const auto scale = static_cast<size_t>(number.scale());
        if (digits.size() <= scale) {
            digits.insert(0, scale + 1 - digits.size(), '0');
        }
        digits.insert(digits.size() - scale, 1, '.');
    } else if (sign(number) != 0) {
        digits.append(-number.scale(), '0');
    }
    if (sign(number) < 0) {
        out += '-';
    }
    out += digits;
}

std::string to_string(Value number) {
    std::string text;
    append(text, number);
    return text;
}

Value from_unscaled(BytesView unscaled, int scale, Arena& arena) {
    check_scale(scale);
    unscaled = shortest(unscaled);
    if (unscaled.size() <= sizeof(int64_t)) {
        return Value::decimal(static_cast<int64_t>(read_128(unscaled)), scale);
    }
    if (unscaled.size() > max_bits / 8 + 1) {
        too_large();
    }
    return Value::wide_decimal(arena.copy(unscaled), scale);
}

void append_unscaled(Bytes& out, Value number) {
    if (number.is_wide_decimal()) {
        out += number.as_bytes();
    } else {
        const auto bytes = write_128(number.as_int());
        out += shortest({bytes.data(), bytes.size()});
    }
}

Value from_double(double number, Arena& arena) {
    std::string text;
    append_double(text, number);
    if (const auto parsed = parse(text, arena)) {
        return *parsed;
    }
    throw DataError(concat(text, " cannot be a DECIMAL"));
}

double to_double(Value number) {
    // Within these bounds both operands are exact, so the one division rounds correctly.
    constexpr int64_t exact = int64_t{1} << 53U;
    if (!number.is_wide_decimal() && number.as_int() < exact && number.as_int() > -exact &&
        number.scale() >= 0 && number.scale() <= 22) {
        return static_cast<double>(number.as_int()) /
               static_cast<double>(narrow_powers[number.scale()]);
    }
    const std::string text =
        concat(sign(number) < 0 ? "-" : "", digits_of(number), 'e', -number.scale());
    return std::strtod(text.c_str(), nullptr);
}

int64_t to_int(Value number) {
    Arena arena;
    const Value whole = rescale(number, 0, Rounding::Down, arena);
    return whole.is_wide_decimal() ? static_cast<int64_t>(read_128(whole.as_bytes()))
                                   : whole.as_int();
}

int precision(Value number) {
    if (const auto unscaled = narrow(number)) {
        const Int128 size = magnitude(*unscaled);
        const auto high = static_cast<uint64_t>(size >> 64U);
        const int bits = high != 0 ? 128 - std::countl_zero(high)
                                   : 64 - std::countl_zero(static_cast<uint64_t>(size));
        // A bit is 1233/4096 of a digit, so this is right or one too few.
        const int digits = bits * 1233 / 4096;
        return std::max(digits + (size >= narrow_powers[digits] ? 1 : 0), 1);
    }
    return static_cast<int>(digits_of(number).size());
}

int sign(Value number) {
    if (number.is_wide_decimal()) {
        return is_negative(number.as_bytes()) ? -1 : 1;
    }
    return three_way<int64_t>(number.as_int(), 0);
}

int compare(Value left, Value right) {
    const int scale = std::max(left.scale(), right.scale());
    const auto a = narrow(left, scale - left.scale());
    const auto b = narrow(right, scale - right.scale());
    if (a && b) {
        return three_way(*a, *b);
    }
    return three_way(big(left, scale - left.scale()), big(right, scale - right.scale()));
}

Value rescale(Value number, int scale, Rounding rounding, Arena& arena) {
    if (scale == number.scale()) {
        return number;
    }
    return divide(number, Value::decimal(1, 0), scale, rounding, arena);
}

Value fit(Value number, const Type& type, Rounding rounding, Arena& arena) {
    const Value scaled = rescale(number, type.scale(), rounding, arena);
    if (precision(scaled) > type.precision()) {
        throw DataError(concat(to_string(number), " is too large for ", type.to_string()));
    }
    return scaled;
}

Value strip_zeros(Value number, Arena& arena) {
    if (sign(number) == 0) {
        return Value::decimal(0, 0);
    }
    const std::string digits = digits_of(number);
    const auto zeros = static_cast<int>(digits.size() - 1 - digits.find_last_not_of('0'));
    return rescale(number, std::max(number.scale() - zeros, -max_digits), Rounding::Down, arena);
}

Value negate(Value number, Arena& arena) {
    if (const auto unscaled = narrow(number)) {
        return make(-*unscaled, number.scale(), arena);
    }
    return make(-big(number), number.scale(), arena);
}

Value add(Value left, Value right, Arena& arena) {
    const int scale = std::max(left.scale(), right.scale());
    const auto a = narrow(left, scale - left.scale());
    const auto b = narrow(right, scale - right.scale());
    if (Int128 sum = 0; a && b && !__builtin_add_overflow(*a, *b, &sum)) {
        return make(sum, scale, arena);
    }
    return make(big(left, scale - left.scale()) + big(right, scale - right.scale()), scale, arena);
}

Value subtract(Value left, Value right, Arena& arena) {
    return add(left, negate(right, arena), arena);
}

Value multiply(Value left, Value right, Arena& arena) {
    const int scale = left.scale() + right.scale();
    const auto a = narrow(left);
    const auto b = narrow(right);
    if (Int128 product = 0; a && b && !__builtin_mul_overflow(*a, *b, &product)) {
        return make(product, scale, arena);
    }
    return make(big(left) * big(right), scale, arena);
}

Value divide(Value left, Value right, int scale, Rounding rounding, Arena& arena) {
    check_divisor(right);
    check_scale(scale);
    const int shift = scale + right.scale() - left.scale();
    const int left_zeros = std::max(shift, 0);
    const int right_zeros = std::max(-shift, 0);
    const auto a = narrow(left, left_zeros);
    const auto b = narrow(right, right_zeros);
    if (a && b) {
        return make(divide_rounded(*a, *b, rounding), scale, arena);
    }
    return make(divide_rounded(big(left, left_zeros), big(right, right_zeros), rounding), scale,
                arena);
}

Value remainder(Value left, Value right, Arena& arena) {
    check_divisor(right);
    const int scale = std::max(left.scale(), right.scale());
    const auto a = narrow(left, scale - left.scale());
    const auto b = narrow(right, scale - right.scale());
    if (a && b) {
        return make(*a % *b, scale, arena);
    }
    return make(big(left, scale - left.scale()) % big(right, scale - right.scale()), scale, arena);
}

}  // namespace weir::decimal
