#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "functions/time/date_pattern.h"

namespace weir {

/// The fields that were read from a text, before they are known to make a date.
class DateFields {
public:
    /// False if the field already has another value.
    bool set(calendar::Part part, int64_t value) {
        const bool agrees = get(part, value) == value;
        values_[static_cast<size_t>(part)] = value;
        present_ |= bit(part);
        return agrees;
    }

    void set_zone(const TimeZone& zone) { zone_ = zone; }

    /// Nothing if a field is out of range or contradicts another. As in Java's smart style, a day
    /// up to 31 is cut to the length of its month, and 24:00 is the start of the next day.
    std::optional<DateTime> resolve() const;

private:
    static constexpr uint32_t bit(calendar::Part part) { return 1U << static_cast<unsigned>(part); }

    bool has(calendar::Part part) const { return (present_ & bit(part)) != 0; }
    int64_t get(calendar::Part part, int64_t fallback) const {
        return has(part) ? values_[static_cast<size_t>(part)] : fallback;
    }

    int64_t year() const;
    int64_t weekday_from_sunday() const;
    std::optional<int64_t> days() const;
    int64_t hour() const;
    std::optional<int64_t> nano_of_day() const;

    std::array<int64_t, calendar::part_count> values_{};
    uint32_t present_ = 0;
    std::optional<TimeZone> zone_;
};

}  // namespace weir
