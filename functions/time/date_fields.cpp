#include "functions/time/date_fields.h"

#include <algorithm>
#include <bit>

#include "core/value_text.h"

namespace weir {
namespace {

using namespace calendar;

constexpr int64_t nanos_per_day = seconds_per_day * nanos_per_second;
constexpr int64_t last_year = 999'999'999;

/// Loose where the check against the resolved date is exact, but tight enough not to overflow.
bool in_range(Part part, int64_t value) {
    const auto between = [value](int64_t low, int64_t high) {
        return value >= low && value <= high;
    };
    switch (part) {
        case Part::Year:
        case Part::WeekYear:
            return between(-last_year, last_year);
        case Part::YearOfEra:
            return between(1, last_year);
        case Part::ModifiedJulianDay:
            return between(-last_year * 365, last_year * 365);
        case Part::Quarter:
            return between(1, 4);
        case Part::Month:
            return between(1, 12);
        case Part::DayOfMonth:
            return between(1, 31);
        case Part::DayOfLocalWeek:
            return between(1, 7);
        case Part::Hour:
        case Part::ClockHour:
            return between(0, 24);
        case Part::HourOfHalfDay:
            return between(0, 11);
        case Part::ClockHourOfHalfDay:
            return between(0, 12);
        case Part::Minute:
        case Part::Second:
            return between(0, 59);
        case Part::Nano:
            return between(0, nanos_per_second - 1);
        case Part::MilliOfDay:
            return between(0, millis_per_day - 1);
        case Part::NanoOfDay:
            return between(0, nanos_per_day - 1);
        case Part::Offset:
            return between(-TimeZone::max_offset, TimeZone::max_offset);
        default:
            return between(0, 366);
    }
}

/// Whether `test` holds for each part whose bit is set.
template <typename Test>
bool all_parts(uint32_t bits, Test test) {
    for (; bits != 0; bits &= bits - 1) {
        if (!test(static_cast<Part>(std::countr_zero(bits)))) {
            return false;
        }
    }
    return true;
}

/// Noon and midnight are single minutes, which also lie in the afternoon and the night.
bool is_in_period(int64_t nano_of_day, int64_t period) {
    return time_part(nano_of_day, Part::DayPeriod) == period ||
           time_part(
               nano_of_day - (nano_of_day % (3600 * nanos_per_second)) + (60 * nanos_per_second),
               Part::DayPeriod) == period;
}

}  // namespace

int64_t DateFields::year() const {
    const int64_t of_era = get(Part::YearOfEra, get(Part::WeekYear, 1970));
    return get(Part::Year, get(Part::Era, 1) == 1 ? of_era : 1 - of_era);
}

int64_t DateFields::weekday_from_sunday() const {
    return get(Part::DayOfLocalWeek, (get(Part::DayOfWeek, 7) % 7) + 1) - 1;
}

std::optional<int64_t> DateFields::days() const {
    const int64_t month = get(Part::Month, (get(Part::Quarter, 1) * 3) - 2);
    const bool has_weekday = has(Part::DayOfWeek) || has(Part::DayOfLocalWeek);
    uint32_t checked = present_ & (bit(Part::HalfDay) - 1);
    int64_t days = 0;
    if (has(Part::ModifiedJulianDay)) {
        days = get(Part::ModifiedJulianDay, 0) - julian_day_of_1970;
    } else if (has(Part::DayOfYear)) {
        days = day_number(year(), 1, get(Part::DayOfYear, 1));
    } else if (has(Part::WeekYear) && has(Part::WeekOfYear) && !has(Part::DayOfMonth)) {
        days = first_week_start(get(Part::WeekYear, 0)) + ((get(Part::WeekOfYear, 1) - 1) * 7) +
               weekday_from_sunday();
    } else if (has(Part::WeekOfMonth) && has_weekday && !has(Part::DayOfMonth)) {
        const int64_t first = day_number(year(), month, 1);
        days = first - (Date(first).get(Part::DayOfLocalWeek) - 1) +
               ((get(Part::WeekOfMonth, 1) - 1) * 7) + weekday_from_sunday();
    } else {
        const int64_t day = get(Part::DayOfMonth, 1);
        days = day_number(year(), month, day);
        days = day > 28 ? std::min(days, day_number(year(), month + 1, 0)) : days;
        const bool complete =
            has(Part::DayOfMonth) && has(Part::Month) && (has(Part::Year) || has(Part::YearOfEra));
        checked &= complete ? ~(bit(Part::DayOfMonth) | bit(Part::Month)) : 0;
        checked &= has(Part::Year) ? checked : ~bit(Part::YearOfEra);
    }
    if (checked == 0) {
        return days;
    }
    const Date date(days);
    const bool agrees =
        all_parts(checked, [&](Part part) { return date.get(part) == get(part, 0); });
    return agrees ? std::optional(days) : std::nullopt;
}

int64_t DateFields::hour() const {
    if (has(Part::Hour) || has(Part::ClockHour)) {
        return get(Part::Hour, get(Part::ClockHour, 0) % 24);
    }
    const int64_t hour = get(Part::HourOfHalfDay, get(Part::ClockHourOfHalfDay, 0) % 12);
    const int64_t after_noon = (((hour + 12) * 60) + get(Part::Minute, 0)) * 60 * nanos_per_second;
    const bool late = has(Part::DayPeriod) && is_in_period(after_noon, get(Part::DayPeriod, 0));
    return hour + (12 * get(Part::HalfDay, late ? 1 : 0));
}

std::optional<int64_t> DateFields::nano_of_day() const {
    const int64_t seconds = (((hour() * 60) + get(Part::Minute, 0)) * 60) + get(Part::Second, 0);
    int64_t nanos = (seconds * nanos_per_second) + get(Part::Nano, 0);
    if (has(Part::NanoOfDay) || has(Part::MilliOfDay)) {
        nanos = get(Part::NanoOfDay,
                    (get(Part::MilliOfDay, 0) * nanos_per_milli) + (nanos % nanos_per_milli));
    }
    const auto agrees = [&](Part part) {
        const int64_t value = get(part, 0);
        switch (part) {
            case Part::DayPeriod:
                return is_in_period(nanos, value);
            case Part::ClockHour:
                return time_part(nanos, Part::Hour) == value % 24;
            case Part::ClockHourOfHalfDay:
                return time_part(nanos, Part::HourOfHalfDay) == value % 12;
            default:
                return time_part(nanos, part) == value;
        }
    };
    const uint32_t checked = present_ & (bit(Part::Offset) - bit(Part::HalfDay));
    return nanos <= nanos_per_day && all_parts(checked, agrees) ? std::optional(nanos)
                                                                : std::nullopt;
}

std::optional<DateTime> DateFields::resolve() const {
    if (!all_parts(present_, [this](Part part) { return in_range(part, get(part, 0)); })) {
        return std::nullopt;
    }
    const std::optional<int64_t> date = days();
    const std::optional<int64_t> time = nano_of_day();
    if (!date || !time) {
        return std::nullopt;
    }
    DateTime moment{.zone = zone_};
    if ((present_ & (bit(Part::HalfDay) - 1)) != 0) {
        moment.days = *date + (*time / nanos_per_day);
    }
    if ((present_ & (bit(Part::Offset) - bit(Part::HalfDay))) != 0) {
        moment.nano_of_day = *time % nanos_per_day;
    }
    if (has(Part::Offset)) {
        moment.zone = TimeZone(static_cast<int>(get(Part::Offset, 0)));
    }
    return moment;
}

}  // namespace weir
