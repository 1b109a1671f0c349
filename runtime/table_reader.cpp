#include "runtime/table_reader.h"

#include <algorithm>

#include "runtime/expiring_store.h"
#include "runtime/table_rows.h"

namespace weir {

TableReader::TableReader(const plan::Step& step, TaskContext& context, Arena& arena, Visitor visit)
    : shape_(step.shape),
      has_deadlines_(step.state_ttl.has_value()),
      arena_(arena),
      visit_(std::move(visit)) {
    if (const auto* aggregate = std::get_if<plan::Aggregate>(&step.action)) {
        store_ = aggregate->store;
        layout_.emplace(step, context);
    } else if (const auto* top = std::get_if<plan::TopN>(&step.action)) {
        store_ = top->store;
        top_n_.emplace(step, arena, visit_);
    } else {
        store_ = std::get<plan::StoreTable>(step.action).store;
    }
}

bool TableReader::read(StateSnapshot& snapshot, int64_t now, const std::string& local_store,
                       BytesView note, const KeyBounds& bounds, std::optional<BytesView> key) {
    if (top_n_) {
        return top_n_->read(snapshot, now, local_store, note, bounds, key);
    }
    snapshot_ = &snapshot;
    now_ = now;
    bounds_ = &bounds;
    goes_on_ = true;
    if (layout_ && layout_->is_windowed()) {
        read_windows(local_store, AggregateTimes::load(note), key);
    } else {
        read_rows(local_store, key);
    }
    return goes_on_;
}

bool TableReader::emit(BytesView key, BytesView value) {
    goes_on_ = goes_on_ && visit_(layout_ ? layout_->decode(key, value, arena_)
                                          : TableRows::decode(shape_, key, value, arena_));
    return goes_on_;
}

void TableReader::read_rows(const std::string& local_store, std::optional<BytesView> key) {
    const auto visit = [&](BytesView found, BytesView stored) {
        const std::optional<BytesView> value =
            has_deadlines_ ? ExpiringStore::unwrap(stored, now_) : stored;
        return !value || emit(found, *value);
    };
    if (!key) {
        snapshot_->scan(local_store, bounds_->lowest, bounds_->past_highest, visit);
    } else if (shape_.window != plan::WindowKind::None) {
        snapshot_->scan(local_store, *key, prefix_end(*key), visit);
    } else if (const auto value = snapshot_->get(local_store, *key)) {
        visit(*key, *value);
    }
}

plan::TimeRange TableReader::wanted_times(const AggregateTimes& times) const {
    // The snapshot may be ahead of `times`, with sessions that have grown since.
    plan::TimeRange wanted{layout_->retained_from(times.watermark), end_of_time};
    const auto narrow = [&](int64_t from, int64_t to) {
        wanted = {std::max(wanted.from, from), std::min(wanted.to, to)};
    };
    const plan::TimeRange& start = bounds_->window_start;
    const plan::TimeRange& end = bounds_->window_end;
    if (layout_->is_session()) {
        narrow(std::max(start.from, end.from), end.to);
    } else {
        const int64_t size = layout_->window().size;
        narrow(start.from, start.to);
        const int64_t stretch = layout_->window().time_zone.empty() ? 0 : WindowGrid::most_stretch;
        narrow(add_time(end.from, -size - stretch), add_time(end.to, stretch - size));
    }
    return wanted;
}

void TableReader::read_windows(const std::string& local_store, const AggregateTimes& times,
                               std::optional<BytesView> key) {
    const plan::TimeRange wanted = wanted_times(times);
    const AggregateLayout::Scan scan = [&](BytesView from, BytesView to, const auto& visit) {
        snapshot_->scan(local_store, from, to, visit);
    };
    if (key) {
        layout_->scan_key(scan, *key, wanted,
                          [&](BytesView group, BytesView value) { return emit(group, value); });
        return;
    }
    layout_->scan_segments(scan, bounds_->lowest, bounds_->past_highest, wanted,
                           [&](BytesView group, BytesView value) {
                               const int64_t time = layout_->time_of(group);
                               return time < wanted.from || time > wanted.to || emit(group, value);
                           });
}

}  // namespace weir
