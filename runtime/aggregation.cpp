#include "runtime/aggregation.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "state/bytes_map.h"

namespace weir {

Aggregation::Aggregation(const plan::Step& step, TaskContext& task, Operator& next,
                         const AggregateOptions& options)
    : task_(task),
      options_(options),
      layout_(step, task),
      store_(layout_.is_windowed()
                 ? task.store(std::get<plan::Aggregate>(step.action).store, StoreKind::Segmented)
                 : task.keyed_store(std::get<plan::Aggregate>(step.action).store, step.state_ttl)),
      corrects_(std::get<plan::Aggregate>(step.action).emit_on_watermark),
      next_(next),
      note_(task.note(std::get<plan::Aggregate>(step.action).store)) {
    const auto& action = std::get<plan::Aggregate>(step.action);
    times_ = AggregateTimes::load(note_);
    if (options.defers_routines) {
        layout_.accumulators().defer_routines();
    }
    if (action.emit_final || corrects_) {
        open_ = &task.store(action.store + "-open", StoreKind::Plain);
    }
    // A sliding window holds its end, and a row at exactly the gap's distance joins a session.
    const int64_t reach =
        layout_.is_session()
            ? action.window.size + 1
            : static_cast<int64_t>(action.window.kind == plan::WindowKind::Sliding);
    if (const auto grace = action.window.grace) {
        close_after_ = add_time(*grace, reach);
    }
    due_after_ = corrects_ ? reach : close_after_;
}

bool Aggregation::work(Arena& arena) {
    if (!layout_.is_windowed()) {
        return false;
    }
    times_.watermark = options_.watermark->value();
    if (holds_back() && is_due(next_end_, times_.watermark)) {
        if (puts_off_closing()) {
            return false;
        }
        prepare_closing();
        if (close_some(arena)) {
            return true;
        }
        forget_due();
        // Closing goes through the whole cache, and sessions come due all the time.
        patience_ = options_.may_close_late && !corrects_ ? gathered_.cost : 0;
    }
    if (holds_back() && options_.result_time != nullptr) {
        *options_.result_time = add_time(times_.watermark, -due_after_);
    }
    layout_.segments().expire(store_, layout_.retained_from(times_.watermark),
                              task_.counters().expired_rows);
    measure_windows();
    return false;
}

bool Aggregation::puts_off_closing() {
    const size_t changes = std::exchange(changes_since_work_, 0);
    patience_ = changes == 0 || task_.is_caught_up() ? 0 : patience_ - std::min(patience_, changes);
    return patience_ != 0;
}

void Aggregation::measure_windows() {
    // A window may close while its rows are cached, and must be counted once, with them all.
    open_rows_.take_before(add_time(add_time(drained_at_, 1), -close_after_), [&](int64_t rows) {
        if (layout_.window().advance != 0) {
            task_.counters().window_rows.observe(static_cast<double>(rows));
        }
    });
    *open_rows_gauge_ = std::max<int64_t>(open_rows_.total(), 0);
}

void Aggregation::measure_delays() {
    const int64_t now = task_.clock().now();
    for (auto first = results_.begin(); first != results_.end();) {
        const int64_t end = first->window_end;
        const auto last = std::find_if(first, results_.end(),
                                       [&](const Change& each) { return each.window_end != end; });
        const int64_t delay = std::max<int64_t>(now - end, 0);
        task_.counters().window_delay_seconds.observe(static_cast<double>(delay) / 1e3,
                                                      last - first);
        first = last;
    }
}

void Aggregation::flush(Arena& /*arena*/) {
    forget_due();
    due_.shrink_to_fit();
    drain();
    if (std::exchange(patience_, 0) != 0 && is_due(next_end_, times_.watermark)) {
        task_.expect_work();
    }
    results_.shrink_to_fit();
    drained_at_ = times_.watermark;
    if (!holds_back() && options_.result_time != nullptr) {
        *options_.result_time = drained_at_;
    }
    measure_windows();
    note_ = times_.save();
}

void Aggregation::prepare_closing() {
    if (gathered_at_ == times_.watermark) {
        return;
    }
    due_.clear();
    gathered_ = gather_due();
    gathered_at_ = times_.watermark;
    std::ranges::sort(due_, [](const DueGroup& left, const DueGroup& right) {
        return left.end != right.end ? left.end > right.end
                                     : BytesLess()(right.group->key, left.group->key);
    });
}

bool Aggregation::close_some(Arena& arena) {
    constexpr size_t batch = 1024;
    // Starting here passes over the entries that were erased, which RocksDB would step through.
    const Bytes from = cursor_.empty() ? Bytes(open_key({}, next_end_)) : std::move(cursor_);
    cursor_.clear();
    next_end_ = gathered_.next_end;
    std::vector<BytesView> listed;
    open_->scan(from, {}, [&](BytesView key, BytesView /*value*/) {
        if (const int64_t end = ByteReader(key).ordered(); !is_due(end, times_.watermark)) {
            next_end_ = std::min(next_end_, end);
            return false;
        }
        listed.push_back(arena.copy(key));
        return listed.size() <= batch;
    });
    auto next = listed.begin();
    for (size_t closed = 0; next != listed.end() || !due_.empty(); ++closed) {
        const bool is_cached =
            !due_.empty() &&
            (next == listed.end() || open_key(due_.back().group->key, due_.back().end) < *next);
        if (closed == batch) {
            cursor_ = is_cached ? open_key(due_.back().group->key, due_.back().end) : *next;
            next_end_ = ByteReader(cursor_).ordered();
            break;
        }
        if (is_cached) {
            // They are in the order of their keys, not of their memory.
            constexpr size_t lead = 8;
            __builtin_prefetch(due_[due_.size() - std::min(lead, due_.size())].group);
            close_cached(*due_.back().group, arena);
            due_.pop_back();
        } else {
            close_listed(*next++, arena);
        }
    }
    if (!results_.empty()) {
        task_.mark_dirty();
    }
    emit(arena);
    return !cursor_.empty();
}

void Aggregation::close_listed(BytesView key, Arena& arena) {
    const BytesView group = key.substr(sizeof(int64_t));
    const auto value = store_.get(layout_.stored_key(group));
    if (!value) {
        throw StorageError("stored data is damaged: an open window has no aggregates");
    }
    results_.push_back(layout_.decode(group, *value, arena));
    open_->erase(key);
}

void Aggregation::close_cached(Group& group, Arena& arena) {
    Change& result = results_.emplace_back(layout_.describe(group.key, arena));
    result.timestamp = group.timestamp;
    result.row = layout_.row(result, group.states(), arena);
    count_rows(result.window_end, group.rows);
    if (result.window_start >= layout_.retained_from(times_.watermark)) {
        store(group.key, layout_.stored_value(group.timestamp, group.states()), true);
    } else {
        ++task_.counters().expired_rows;
    }
    group.vacate(layout_.accumulators());
}

BytesView Aggregation::open_key(BytesView group, int64_t end) {
    open_key_.clear();
    put_ordered(open_key_, end);
    open_key_ += group;
    return open_key_;
}

void Aggregation::list_as_open(BytesView group, int64_t end) {
    open_->put(open_key(group, end), {});
}

bool Aggregation::unlist(BytesView group, int64_t end) {
    const bool was_listed = open_->get(open_key(group, end)).has_value();
    if (was_listed) {
        open_->erase(open_key_);
    }
    return was_listed;
}

void Aggregation::store(BytesView group, BytesView value, bool is_new) {
    if (layout_.is_windowed()) {
        const int64_t time = layout_.time_of(group);
        times_.highest = std::max(times_.highest, time);
        layout_.segments().count(time, is_new ? 1 : 0);
    }
    store_.put(layout_.stored_key(group), value);
}

void Aggregation::emit(Arena& arena) {
    // Only sessions that merge delete rows. Any other change with no row had a result that failed.
    if (task_.drops_bad_rows() && (!layout_.is_session() || (holds_back() && !corrects_))) {
        std::erase_if(results_, [](const Change& change) {
            return change.row == nullptr && change.previous == nullptr;
        });
    }
    if (!results_.empty()) {
        if (layout_.is_windowed()) {
            measure_delays();
        }
        next_.push(results_, arena);
        results_.clear();
    }
}

}  // namespace weir
