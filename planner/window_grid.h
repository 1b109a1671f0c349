#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "functions/time/time_zone.h"
#include "planner/plan.h"

namespace weir {

/// Where the windows of a fixed size lie in time.
///
/// In a time zone, a window of over an hour starts and ends when the wall clock first reaches its
/// bounds, so its length follows daylight saving. A shorter one keeps its length, since it would
/// else swallow the hour that comes twice, and is aligned to the zone's standard time.
class WindowGrid {
public:
    struct Bounds {
        int64_t start = 0;
        int64_t end = 0;
    };

    /// No change of a zone's clocks has stretched a window by more.
    static constexpr int64_t most_stretch = 86'400'000;

    /// Throws DataError if this machine does not know the window's time zone.
    explicit WindowGrid(const plan::Window& window);

    int64_t end_of(int64_t start) const;

    /// Gives the tumbling or hopping windows that hold `time`, earliest first. Returns the span of
    /// time that has the same ones.
    Bounds find(int64_t time, std::vector<Bounds>& windows) const;

private:
    int64_t wall_clock_at(int64_t time) const;
    int64_t first_reaching(int64_t wall_clock) const;

    int64_t size_;
    int64_t advance_;
    /// None if the offset never changes for these windows.
    std::optional<TimeZone> zone_;
    int64_t fixed_offset_ = 0;
};

}  // namespace weir
