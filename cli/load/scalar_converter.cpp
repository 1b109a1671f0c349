#include "cli/load/scalar_converter.h"

#include <cmath>

#include "cli/load/json_reader.h"
#include "core/base64.h"
#include "core/decimal.h"
#include "core/json_text.h"
#include "core/text.h"
#include "core/value_text.h"

namespace weir::cli::load {
namespace {

/// The years 0 to 9999, which are those that can be written.
constexpr int64_t first_instant = -719'528 * millis_per_day;
constexpr int64_t end_of_instants = 2'932'897 * millis_per_day;

/// Excel's number for 1 January 1970.
constexpr double excel_epoch = 25'569;

void append_time_of_day(std::string& out, int64_t millis) {
    std::string timestamp;
    append_timestamp(timestamp, millis);
    append_json_string(out, std::string_view(timestamp).substr(timestamp.find('T') + 1));
}

/// 20250304
std::optional<Moment> compact_date(std::string_view text) {
    if (text.size() != 8 || !is_plain_integer(text)) {
        return std::nullopt;
    }
    return read_moment(concat(text.substr(0, 4), '-', text.substr(4, 2), '-', text.substr(6)));
}

}  // namespace

void ScalarConverter::append(std::string& out, const Cell& cell, Arena& arena) {
    if (type_.is(TypeId::String)) {
        if (cell.is_nested()) {
            append_json_string(out, compact_json(cell, arena));
        } else {
            append_json_string(out, cell.text);
        }
        return;
    }
    const std::string_view text = trim_blanks(cell.text);
    if (!cell.is_nested() && append_typed(out, text, cell.kind, arena)) {
        return;
    }
    if (is_null_word(text) || read_non_finite(text) == "NaN") {
        out += "null";
        return;
    }
    const bool has_other_mark =
        type_.is_numeric() && !read(text, cell.kind) &&
        (read_number(text, '.', number_) || read_number(text, ',', number_));
    throw DataError(concat("does not fit ", type_.to_string(),
                           has_other_mark ? concat(" with --decimal-mark '",
                                                   notation_.decimal_mark.value_or('.'), "'.")
                                          : "."));
}

bool ScalarConverter::append_typed(std::string& out, std::string_view text, Cell::Kind kind,
                                   Arena& arena) {
    const bool is_bigint = type_.is(TypeId::Bigint);
    if (type_.is(TypeId::Timestamp) || (is_bigint && is_event_time_)) {
        const bool is_as_given = is_bigint && !options_->epoch && is_plain_integer(text);
        const std::optional<int64_t> millis =
            is_as_given ? parse_integer(text) : instant(text, kind);
        if (is_event_time_ && millis.value_or(0) < 0) {
            throw DataError("is before 1970, which an event time cannot be.");
        }
        out += millis ? std::to_string(*millis) : "";
        return millis.has_value();
    }
    if (type_.is_numeric()) {
        if (is_bigint && is_plain_integer(text)) {
            out += text;
            return true;
        }
        if (read(text, kind)) {
            return append_number(out, arena);
        }
        const auto word = type_.is(TypeId::Double) ? read_non_finite(text) : std::nullopt;
        out += word ? concat('"', *word, '"') : "";
        return word.has_value();
    }
    if (type_.is(TypeId::Boolean)) {
        const auto flag = text == "0" || text == "1" ? text == "1" : read_boolean(text);
        if (flag) {
            out += *flag ? "true" : "false";
        }
        return flag.has_value();
    }
    if (type_.is(TypeId::Date)) {
        const std::optional<int64_t> millis = instant(text, kind);
        if (!millis || *millis % millis_per_day != 0) {
            return false;
        }
        append_json(out, Value::date(*millis / millis_per_day), type_, JsonTimes::Text);
        return true;
    }
    if (type_.is(TypeId::Time)) {
        const std::optional<Moment> moment = read_moment(text);
        // A topic's JSON has milliseconds.
        std::optional<int64_t> millis =
            kind == Cell::Kind::Number ? parse_integer(text) : std::nullopt;
        millis = moment && !moment->date ? moment->millis_of_day : millis;
        if (!millis || *millis < 0 || *millis >= millis_per_day) {
            return false;
        }
        append_time_of_day(out, *millis);
        return true;
    }
    if (!base64::decode(text)) {
        return false;
    }
    append_json_string(out, text);
    return true;
}

bool ScalarConverter::read(std::string_view text, Cell::Kind kind) {
    if (kind == Cell::Kind::Number || is_plain_integer(text)) {
        return read_number(text, '.', number_);
    }
    if (notation_.decimal_mark) {
        return read_number(text, *notation_.decimal_mark, number_);
    }
    if (!read_number(text, '.', number_)) {
        return read_number(text, ',', number_);
    }
    const bool is_favoured = notation_.favours_point && text.find('.') != std::string_view::npos;
    if (!is_favoured && read_number(text, ',', other_number_) &&
        other_number_.plain != number_.plain) {
        throw Ambiguity(concat("is ", number_.plain, " with --decimal-mark point, and ",
                               other_number_.plain,
                               " with --decimal-mark comma. Add one of them."));
    }
    return true;
}

bool ScalarConverter::append_number(std::string& out, Arena& arena) const {
    if (type_.is(TypeId::Double)) {
        const std::optional<double> real = parse_double(number_.plain);
        out += real && std::isfinite(*real) ? number_.plain : "";
        return real && std::isfinite(*real);
    }
    try {
        std::optional<Value> exact = decimal::parse(number_.plain, arena);
        if (!exact) {
            return false;
        }
        constexpr int bigint_digits = 19;
        const bool is_decimal = type_.is(TypeId::Decimal);
        exact = decimal::fit(*exact, is_decimal ? type_ : Type::decimal(bigint_digits, 0),
                             decimal::Rounding::Unnecessary, arena);
        const std::string text = decimal::to_string(*exact);
        if (!is_decimal) {
            const std::optional<int64_t> whole = parse_integer(text);
            if (!whole || (type_.is(TypeId::Integer) && !std::in_range<int32_t>(*whole))) {
                return false;
            }
        }
        out += text;
        return true;
    } catch (const DataError&) {
        return false;
    }
}

std::optional<int64_t> ScalarConverter::instant(std::string_view text, Cell::Kind kind) {
    std::optional<Moment> moment = read_moment(text);
    if (!moment && !options_->epoch && (kind != Cell::Kind::Number || type_.is(TypeId::Date))) {
        moment = compact_date(text);
    }
    std::optional<int64_t> millis;
    if (!moment && read(text, kind)) {
        millis = instant_of_number(kind);
    } else if (moment && moment->date) {
        // The other rows cannot tell where a short year stands.
        const auto order =
            moment->date->has_short_year ? options_->date_order : notation_.date_order;
        millis = days_of(*moment->date, order, options_->base_year) * millis_per_day +
                 moment->millis_of_day.value_or(0);
        if (!type_.is(TypeId::Date)) {
            millis = moment->offset_millis ? *millis - *moment->offset_millis
                                           : from_local_time(*millis, options_->time_zone);
        }
    }
    return millis >= first_instant && millis < end_of_instants ? millis : std::nullopt;
}

std::optional<int64_t> ScalarConverter::instant_of_number(Cell::Kind kind) const {
    const double count = parse_double(number_.plain).value_or(HUGE_VAL);
    const bool is_date = type_.is(TypeId::Date);
    // From 1973 on, milliseconds have more digits than seconds will ever have.
    const bool is_surely_millis = !is_date && count >= 1e11 && count < 1e14;
    const bool is_as_in_topics = kind == Cell::Kind::Number && number_.fraction_digits == 0 &&
                                 std::abs(count) < (is_date ? 1e6 : 1e8);
    if (!options_->epoch && !is_surely_millis && !is_as_in_topics) {
        throw Ambiguity("does not say what it counts. Add --epoch millis, seconds, days or excel.");
    }
    const Epoch epoch = options_->epoch.value_or(is_date ? Epoch::Days : Epoch::Millis);
    constexpr double day = millis_per_day;
    double millis = count * std::array{1.0, 1000.0, day, day}[static_cast<size_t>(epoch)];
    if (epoch == Epoch::Excel) {
        // A sheet's fractions of a day are exact to the second at best.
        millis = 1000 * std::round((millis - excel_epoch * day) / 1000);
    }
    if (!(std::abs(millis) < 1e15)) {
        return std::nullopt;
    }
    const int64_t whole = std::llround(millis);
    return epoch == Epoch::Excel && !is_date ? from_local_time(whole, options_->time_zone) : whole;
}

}  // namespace weir::cli::load
