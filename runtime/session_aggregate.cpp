#include <algorithm>
#include <utility>

#include "core/value_codec.h"
#include "runtime/aggregation.h"
#include "runtime/late_rows.h"

namespace weir {
namespace {

/// Each row merges the sessions within the gap on either side of it. They leave the table, and the
/// merged one enters it.
class SessionAggregate final : public Aggregation {
public:
    SessionAggregate(const plan::Step& step, TaskContext& task, Operator& next,
                     const AggregateOptions& options)
        : Aggregation(step, task, next, options),
          input_(step.inputs.front().shape),
          key_width_(step.shape.key.size()),
          gap_(layout_.window().size),
          late_(step, task),
          scan_([this](BytesView from, BytesView to, const EntryVisitor& visit) {
              store_.scan(from, to, visit);
          }) {}

    void push(Changes changes, Arena& arena) override {
        for (const Change& change : changes) {
            add(change, arena);
        }
        emit(arena);
    }

    bool work(Arena& arena) override {
        late_.work(arena);
        return Aggregation::work(arena);
    }

    void flush(Arena& arena) override {
        late_.flush(arena);
        Aggregation::flush(arena);
    }

private:
    struct Session {
        BytesView group;
        BytesView value;
        int64_t start;
        int64_t end;
    };

    void drain() override {}

    void find_neighbours(int64_t timestamp, int64_t time, Arena& arena) {
        neighbours_.clear();
        const plan::TimeRange ends{std::max(timestamp - gap_, layout_.retained_from(time)),
                                   times_.highest};
        layout_.scan_key(scan_, key_, ends, [&](BytesView group, BytesView value) {
            ByteReader bounds(group.substr(key_.size()));
            const int64_t end = bounds.ordered();
            const int64_t start = bounds.ordered();
            if (start > add_time(timestamp, gap_)) {
                return false;
            }
            neighbours_.push_back({arena.copy(group), arena.copy(value), start, end});
            return true;
        });
    }

    void add(const Change& change, Arena& arena) {
        const int64_t time = std::max(change.lane_time, change.watermark);
        key_.clear();
        put_key(key_, {change.key, key_width_});
        find_neighbours(change.timestamp, time, arena);

        Change merged{.key = change.key,
                      .window_start = change.timestamp,
                      .window_end = change.timestamp,
                      .headers = change.headers};
        for (const Session& session : neighbours_) {
            merged.window_start = std::min(merged.window_start, session.start);
            merged.window_end = std::max(merged.window_end, session.end);
        }
        merged.timestamp = merged.window_end;
        if (is_closed(merged.window_end, time)) {
            late_.add(change, arena);
            return;
        }

        const Accumulators::Scoped states(layout_.accumulators(), merging_);
        for (const Session& session : neighbours_) {
            ByteReader value(session.value);
            value.signed_varint();
            layout_.accumulators().interleave(states.get(), value.rest(), change);
        }
        layout_.accumulators().add(states.get(), change);
        const BytesView value = layout_.stored_value(merged.timestamp, states.get());
        if (!task_.has_room(key_.size() + value.size(), change, input_)) {
            return;
        }
        for (const Session& session : neighbours_) {
            retire(session, change.watermark, merged, arena);
        }

        put_ordered(key_, merged.window_end);
        put_ordered(key_, merged.window_start);
        store(key_, value, true);
        count_rows(merged.window_end, 1);
        if (holds_back() && !is_correction(merged.window_end, change.watermark)) {
            list_as_open(key_, merged.window_end);
            expect_closing(merged.window_end);
        } else {
            merged.row = layout_.row(merged, states.get(), arena);
            results_.push_back(merged);
        }
    }

    void retire(const Session& session, int64_t watermark, Change& merged, Arena& arena) {
        store_.erase(layout_.stored_key(session.group));
        layout_.segments().count(session.end, -1);
        Change old = layout_.decode(session.group, session.value, arena, false);
        if (holds_back()) {
            // It came due earlier in this batch.
            if (unlist(session.group, session.end) && is_due(session.end, watermark)) {
                results_.push_back(old);
            }
            if (!is_correction(session.end, watermark)) {
                return;
            }
        }
        // With no cache, ksqlDB deletes a session before it updates it, unless it is one instant.
        const bool stays = session.start == merged.window_start && session.end == merged.window_end;
        if (stays && (corrects_ || options_.cache_bytes != 0 || session.start == session.end)) {
            merged.previous = old.row;
            return;
        }
        old.previous = std::exchange(old.row, nullptr);
        old.headers = merged.headers;
        results_.push_back(old);
    }

    const plan::Shape& input_;
    size_t key_width_;
    int64_t gap_;
    LateRows late_;
    AggregateLayout::Scan scan_;
    Bytes key_;
    std::vector<Session> neighbours_;
    std::vector<uint64_t> merging_;
};

}  // namespace

std::unique_ptr<Operator> make_session_aggregate(const plan::Step& step, TaskContext& task,
                                                 Operator& next, const AggregateOptions& options) {
    return std::make_unique<SessionAggregate>(step, task, next, options);
}

}  // namespace weir
