#include "runtime/time_keeper.h"

#include <algorithm>
#include <utility>

#include "runtime/settings.h"

namespace weir {

TimeKeeper::TimeKeeper(const std::string& name, TaskContext& task, const InputProgress& inputs,
                       Operator& next)
    : task_(task),
      inputs_(inputs),
      next_(next),
      watermark_note_(task.note(name + "/watermark")),
      latest_note_(task.note(name + "/latest")),
      watermark_(inputs.lanes(), watermark_note_, task.settings(), task.clock()),
      lanes_(inputs.lanes(), {.active_at = task.clock().now()}),
      idle_timeout_(task.settings().number(setting::idle_timeout)) {
    ByteReader in(latest_note_);
    for (Lane& lane : lanes_) {
        lane.latest = in.empty() ? no_time : in.signed_varint();
    }
}

void TimeKeeper::push(Changes changes, Arena& arena) {
    const int64_t upstream = inputs_.upstream_watermark();
    for (Change& change : changes) {
        Lane& lane = lanes_[change.lane];
        lane.latest = std::max(lane.latest, change.timestamp);
        lane.had_rows = true;
        watermark_.observe(change.lane, std::min({lane.latest, change.watermark, upstream}));
        change.lane_time = watermark_.lanes()[change.lane].time;
        change.watermark = watermark_.value();
    }
    next_.push(changes, arena);
}

bool TimeKeeper::work(Arena& /*arena*/) {
    const int64_t now = task_.clock().now();
    const int64_t upstream = inputs_.upstream_watermark();
    // A task that was just opened tells the tasks downstream where it stands, changed or not.
    bool changed = watermark_.refresh() || !std::exchange(is_announced_, true);
    for (size_t i = 0; i < lanes_.size(); ++i) {
        Lane& lane = lanes_[i];
        if (std::exchange(lane.had_rows, false)) {
            lane.active_at = now;
        }
        lane.latest = std::max(lane.latest, task_.manual_watermark());
        const LaneMark& last = watermark_.lanes()[i];
        const bool at_end = inputs_.is_at_end(i);
        const LaneMark mark{
            .time = std::max(last.time, std::min(lane.latest, upstream)),
            .idle = inputs_.is_finished() || (at_end && now - lane.active_at >= idle_timeout_),
            .at_end = at_end};
        if (mark != last) {
            watermark_.report(i, mark);
            changed = true;
        }
    }
    if (changed) {
        task_.mark_dirty();
    }
    return false;
}

void TimeKeeper::flush(Arena& /*arena*/) {
    watermark_note_ = watermark_.save();
    latest_note_.clear();
    for (const Lane& lane : lanes_) {
        put_signed(latest_note_, lane.latest);
    }
}

}  // namespace weir
