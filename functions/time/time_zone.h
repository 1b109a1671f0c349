#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// A region of the system's time zone database, or a fixed offset. Cheap to copy, and safe to share
/// between threads. Times are seconds since 1970, and offsets are seconds east of Greenwich.
class TimeZone {
public:
    enum class NameStyle : uint8_t { Short, Long, GenericShort, GenericLong };

    static constexpr int max_offset = 18 * 3600;

    /// `prefix` is "", "UT", "UTC" or "GMT", and must outlive the zone.
    explicit TimeZone(int offset = 0, std::string_view prefix = "")
        : prefix_(prefix), offset_(offset) {}

    /// "Europe/Oslo", "+02:00", "GMT+2", "Z" or an abbreviation such as "PST". Throws DataError.
    static TimeZone named(std::string_view id);
    /// The zone of this machine, or UTC.
    static TimeZone local();

    /// Takes the longest region id from the front of `text`, ignoring case. With `or_name`, it may
    /// also be a name that `name` gives.
    static std::optional<TimeZone> take(std::string_view& text, bool or_name);

    int offset_at(int64_t instant) const;
    /// A wall-clock time that comes twice means the first. One that is skipped moves forward.
    int64_t instant_of(int64_t wall_clock) const;

    std::string id() const;
    /// "PDT", "Pacific Daylight Time", "PT" or "Pacific Time".
    std::string name(int64_t instant, NameStyle style) const;

    struct Region;

private:
    explicit TimeZone(const Region* region) : region_(region) {}

    const Region* region_ = nullptr;
    std::string_view prefix_;
    int offset_ = 0;
};

/// "+05:30", and the seconds if there are any.
std::string offset_text(int offset);

}  // namespace weir
