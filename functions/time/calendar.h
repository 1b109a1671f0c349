#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// The fields of the Gregorian calendar and the clock, as java.time numbers and names them in
// American English: a week starts on Sunday, and week 1 holds the first of January.
namespace weir::calendar {

inline constexpr int64_t seconds_per_day = 86'400;
inline constexpr int64_t nanos_per_milli = 1'000'000;
inline constexpr int64_t nanos_per_second = 1'000'000'000;
inline constexpr int64_t julian_day_of_1970 = 40'587;

enum class Part : uint8_t {
    Era,
    Year,
    YearOfEra,
    Quarter,
    Month,
    DayOfMonth,
    DayOfYear,
    ModifiedJulianDay,
    DayOfWeek,         ///< Monday is 1
    DayOfLocalWeek,    ///< Sunday is 1
    AlignedDayOfWeek,  ///< the first of the month is 1
    WeekOfMonth,
    WeekOfYear,
    WeekYear,
    HalfDay,
    DayPeriod,
    Hour,
    ClockHour,           ///< 1 to 24
    HourOfHalfDay,       ///< 0 to 11
    ClockHourOfHalfDay,  ///< 1 to 12
    Minute,
    Second,
    Nano,
    MilliOfDay,
    NanoOfDay,
    Offset,
};

inline constexpr size_t part_count = static_cast<size_t>(Part::Offset) + 1;

constexpr bool is_of_date(Part part) {
    return part < Part::HalfDay;
}

/// Days since 1970. A month or day out of range carries over.
int64_t day_number(int64_t year, int64_t month, int64_t day);
/// The Sunday on which week 1 of the year starts.
int64_t first_week_start(int64_t year);

class Date {
public:
    explicit Date(int64_t days);
    int64_t get(Part part) const;

private:
    int64_t days_;
    int64_t year_;
    int month_;
    int day_;
};

int64_t time_part(int64_t nano_of_day, Part part);

/// The full names of a part's values, of which the first has the number `first`.
struct Names {
    std::span<const std::string_view> full;
    int first = 1;
};

enum class NameStyle : uint8_t { Short, Full, Narrow };

Names names_of(Part part);
std::string_view name_of(Part part, int64_t value, NameStyle style);

}  // namespace weir::calendar
