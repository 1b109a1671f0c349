#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/arena.h"
#include "core/value.h"

// Exact arithmetic on decimal Values, as Java's BigDecimal does it. No argument may be NULL. Only a
// result that outgrows 64 bits goes into the arena, and a result may point where an argument does.
// An integer becomes a decimal with `Value::decimal(number, 0)`.
namespace weir::decimal {

/// The most digits in a decimal, and its largest scale of either sign. Past it comes a DataError.
inline constexpr int max_digits = 10000;

enum class Rounding : uint8_t {
    Unnecessary,  ///< throws DataError rather than lose a digit
    Down,         ///< towards zero
    Up,           ///< away from zero
    Floor,
    Ceiling,
    HalfUp,  ///< a tie goes away from zero
    HalfDown,
    HalfEven,
};

/// Reads "-1.50" or "15e-1". The scale is the one written, so "1e2" has the scale -2.
std::optional<Value> parse(std::string_view text, Arena& arena);

/// All the digits of the scale, and no exponent: Java's toPlainString.
void append(std::string& out, Value number);
std::string to_string(Value number);

/// From and to the unscaled value in big-endian two's complement, as Avro and Connect carry it.
Value from_unscaled(BytesView unscaled, int scale, Arena& arena);
void append_unscaled(Bytes& out, Value number);

/// Has the digits that the double prints with. Throws DataError for NaN and the infinities.
Value from_double(double number, Arena& arena);
double to_double(Value number);
/// Drops the fraction and keeps the low 64 bits.
int64_t to_int(Value number);

/// The number of digits in the unscaled value. Zero has one.
int precision(Value number);
/// -1, 0 or 1.
int sign(Value number);
/// -1, 0 or 1, whatever the scales: 1.0 equals 1.00.
int compare(Value left, Value right);

Value rescale(Value number, int scale, Rounding rounding, Arena& arena);
/// Rescales for a DECIMAL type, and throws DataError if there are too many digits for it.
Value fit(Value number, const Type& type, Rounding rounding, Arena& arena);
/// The same number with the lowest scale that holds it, which may be negative. Zero has scale 0.
Value strip_zeros(Value number, Arena& arena);

Value negate(Value number, Arena& arena);
/// These two give the larger of the scales.
Value add(Value left, Value right, Arena& arena);
Value subtract(Value left, Value right, Arena& arena);
/// Gives the sum of the scales.
Value multiply(Value left, Value right, Arena& arena);
/// These two throw DataError if `right` is zero. A remainder has the sign of `left`.
Value divide(Value left, Value right, int scale, Rounding rounding, Arena& arena);
Value remainder(Value left, Value right, Arena& arena);

}  // namespace weir::decimal
