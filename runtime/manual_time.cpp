#include "runtime/manual_time.h"

#include <algorithm>

#include "runtime/change.h"

namespace weir {
namespace {

int64_t lowest_below(const ManualTime& time, const plan::Step& step) {
    const auto* read = std::get_if<plan::ReadTopic>(&step.action);
    int64_t lowest =
        read != nullptr && !step.shape.is_table ? time.watermark(read->topic.name) : end_of_time;
    for (const plan::Step& input : step.inputs) {
        lowest = std::min(lowest, lowest_below(time, input));
    }
    return lowest;
}

}  // namespace

int64_t ManualTime::watermark(const std::string& topic) const {
    const std::scoped_lock lock(mutex_);
    const auto found = watermarks_.find(topic);
    return found == watermarks_.end() ? no_time : found->second;
}

int64_t ManualTime::watermark_below(const plan::Step& step) const {
    const int64_t lowest = lowest_below(*this, step);
    return lowest == end_of_time ? no_time : lowest;
}

void ManualTime::set_watermark(const std::string& topic, int64_t time) {
    const std::scoped_lock lock(mutex_);
    watermarks_[topic] = time;
}

}  // namespace weir
