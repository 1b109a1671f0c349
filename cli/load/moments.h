#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/load/options.h"

// Dates and times as people write them.
namespace weir::cli::load {

struct WrittenDate {
    /// In the order of the text, but year, month and day where `order` is Ymd.
    std::array<int, 3> parts{};
    /// Set if the spelling leaves no choice.
    std::optional<DateOrder> order;
    bool has_short_year = false;
    /// 03.04.2025, which is day first wherever people write so.
    bool is_dotted = false;

    /// Whether there is such a day.
    bool fits(DateOrder candidate) const;
};

/// A date, a time of day, or both.
struct Moment {
    std::optional<WrittenDate> date;
    std::optional<int64_t> millis_of_day;
    std::optional<int64_t> offset_millis;
};

/// Reads "2025-03-04", "3/4/2025", "4 Mar 25" and "Tuesday, March 4th, 2025", alone or before a
/// time like "17:05", "5:05:09.25 PM" or "17:05:09+01:00". Nothing if no order makes a date of it.
std::optional<Moment> read_moment(std::string_view text);

/// Since 1970. `order` is what the user or the other rows have said. Throws Ambiguity, or DataError
/// if there is no such day. Each message goes on from the value.
int64_t days_of(const WrittenDate& date, std::optional<DateOrder> order,
                std::optional<int> base_year);

/// The instant at which a zone's clocks showed a time: the earlier, if they did so twice. An empty
/// zone is UTC. Throws Error for one that is unknown.
int64_t from_local_time(int64_t millis, const std::string& zone);

}  // namespace weir::cli::load
