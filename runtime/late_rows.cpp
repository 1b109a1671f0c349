#include "runtime/late_rows.h"

#include <algorithm>

namespace weir {

LateRows::LateRows(const plan::Step& aggregate, TaskContext& task) : task_(task) {
    const auto& late = std::get<plan::Aggregate>(aggregate.action).late_rows;
    if (!late) {
        return;
    }
    plan_ = &*late;
    for (const Field& column : late->topic.key.columns) {
        shape_.key.push_back(column.type);
    }
    for (const Field& column : late->topic.value.columns) {
        shape_.row.push_back(column.type);
    }
    sink_ = task.open_late_topic(late->topic, shape_);
}

void LateRows::add(const Change& change, Arena& arena) {
    task_.count_late(1);
    if (!sink_ || !is_whole(change)) {
        return;
    }
    const Row key(change.row + plan_->marker + 1, shape_.key.size());
    Change late{.key = std::ranges::all_of(key, &Value::is_null) ? nullptr : key.data(),
                .row = key.data() + key.size(),
                .timestamp = change.timestamp,
                .headers = change.headers,
                .source = change.source};
    sink_->push({&late, 1}, arena);
}

void LateRows::work(Arena& arena) {
    if (sink_) {
        sink_->work(arena);
    }
}

void LateRows::flush(Arena& arena) {
    if (sink_) {
        sink_->flush(arena);
    }
}

}  // namespace weir
