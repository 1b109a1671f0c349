#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/bytes.h"
#include "core/clock.h"
#include "core/settings.h"
#include "runtime/change.h"

namespace weir {

/// How far one upstream partition has come.
struct LaneMark {
    int64_t time = no_time;
    /// It is read to its end, and has brought no row for the idle timeout.
    bool idle = false;
    bool at_end = false;
    /// For how long an idle lane has brought no row, if its source has an IDLE_TIMEOUT.
    int64_t silence = 0;

    bool operator==(const LaneMark&) const = default;

    void save(Bytes& out) const;
    static LaneMark load(ByteReader& in);
};

/// The lowest time among the lanes that are not idle, or when all are, the highest plus the
/// shortest silence. It never goes back.
class Watermark {
public:
    /// `saved` is empty, or what `save` wrote.
    Watermark(size_t lanes, BytesView saved, const Settings& settings, const Clock& clock);

    int64_t value() const { return value_; }
    const std::vector<LaneMark>& lanes() const { return lanes_; }

    /// A row came from the lane, whose time is now `time`.
    void observe(size_t lane, int64_t time) {
        LaneMark& mark = lanes_[lane];
        if (mark.idle) [[unlikely]] {
            report(lane, {.time = time, .at_end = mark.at_end});
        } else if (time > mark.time) {
            mark.time = time;
            recompute();
        }
    }

    void report(size_t lane, LaneMark mark);

    /// A lane that may have stopped holds the watermark, even if it was idle when last heard.
    void doubt(size_t lane, bool is_doubted) { doubted_[lane] = is_doubted; }
    bool is_held_by_doubt() const { return bound(false) > std::max(value_, bound(true)); }

    /// Call it now and then. True if the value has moved with the clock alone.
    bool refresh();

    Bytes save() const;

private:
    int64_t bound(bool heeds_doubts) const;
    void recompute() { value_ = std::max(value_, bound(true)); }

    std::vector<LaneMark> lanes_;
    std::vector<bool> doubted_;
    int64_t value_ = no_time;
    const Clock& clock_;
    // When a quiet topic comes alive, or a task is reopened, the news of each lane arrives with
    // another commit. Idle lanes hold the watermark for a moment, so the first to wake cannot make
    // the others' rows late.
    int64_t settle_ms_;
    int64_t settling_until_ = no_time;
};

}  // namespace weir
