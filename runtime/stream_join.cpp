#include <algorithm>
#include <functional>
#include <optional>

#include "core/value_codec.h"
#include "core/value_text.h"
#include "planner/source_time.h"
#include "runtime/join_condition.h"
#include "runtime/joins.h"
#include "runtime/query_counters.h"
#include "runtime/unmatched_rows.h"

namespace weir {
namespace {

/// How far behind its side's latest time a row can still be matched. Without a grace period,
/// ksqlDB keeps rows for a day.
int64_t retention_of(const plan::StreamJoin& action) {
    if (action.is_on_clock) {
        return action.after;
    }
    const int64_t size =
        add_time(std::max<int64_t>(action.before, 0), std::max<int64_t>(action.after, 0));
    const std::optional<int64_t> beyond = action.patience ? action.patience : action.grace;
    return beyond ? add_time(size, *beyond) : std::max(size, millis_per_day);
}

// The first byte of a buffered row.
constexpr unsigned came_unmatched = 1;
constexpr unsigned has_timestamp = 2;
constexpr unsigned has_deadline = 4;

/// One side's recent rows. A key is the segment, the join key with its window, the row's time and
/// the sequence number. A value is a byte of flags, the timestamp if it is not that time, the
/// clock's time at which the row expires if the window alone does not say, and the row.
struct Buffer {
    Side side;
    StateStore& store;
    Segments segments;
    const plan::Shape& shape;
    /// How much later than a row of this side its match may be.
    int64_t reach;
    /// The WATERMARK_DELAY of its source.
    int64_t delay;
    int64_t latest = no_time;
    /// The same, held back by the delay, and by the slowest partition before a repartition. Rows
    /// expire by it.
    int64_t time = no_time;
    /// No row that was ever kept is earlier.
    int64_t earliest = end_of_time;
    /// The column of its rows that holds their time.
    std::optional<size_t> time_column;
    /// When it last brought a row, on the clock. Only kept up in a join with time columns.
    int64_t heard_at = no_time;
};

class StreamJoin final : public Join {
public:
    StreamJoin(const plan::Step& step, const plan::StreamJoin& action, TaskContext& task,
               Operator& next)
        : shape_(step.shape),
          action_(action),
          retention_(retention_of(action)),
          left_{.side = Side::Left,
                .store = task.store(action.store + "-left", StoreKind::Segmented),
                .segments = Segments(retention_),
                .shape = step.inputs.front().shape,
                .reach = action.after,
                .delay = action.is_on_clock ? 0 : source_time(step.inputs.front()).delay},
          right_{.side = Side::Right,
                 .store = task.store(action.store + "-right", StoreKind::Segmented),
                 .segments = Segments(retention_),
                 .shape = step.inputs.back().shape,
                 .reach = action.before,
                 .delay = action.is_on_clock ? 0 : source_time(step.inputs.back()).delay},
          rows_(step),
          condition_(action.condition, step.shape, task),
          out_(next),
          task_(task),
          note_(task.note(action.store)),
          idle_timeout_(action.is_on_clock ? std::nullopt : source_time(step).idle_timeout),
          active_at_(task.clock().now()) {
        if (action.grace && action.kind != plan::JoinKind::Inner) {
            unmatched_.emplace(step, action.store + "-unmatched", retention_, task);
        }
        if (!action.times.empty()) {
            left_.time_column = action.times.front().index;
            right_.time_column = action.times.back().index - left_.shape.row.size();
        }
        left_.heard_at = right_.heard_at = active_at_;
        if (ByteReader in(note_); !in.empty()) {
            left_.latest = in.signed_varint();
            right_.latest = in.signed_varint();
            left_.time = in.signed_varint();
            right_.time = in.signed_varint();
            sequence_ = in.varint();
            last_cause_.lane = static_cast<int32_t>(in.signed_varint());
            last_cause_.watermark = in.signed_varint();
            left_.earliest = in.empty() ? no_time : in.signed_varint();
            right_.earliest = in.empty() ? no_time : in.signed_varint();
            active_at_ = in.empty() ? active_at_ : in.signed_varint();
            time_without_rows_ = in.empty() ? no_time : in.signed_varint();
            left_.heard_at = in.empty() ? left_.heard_at : in.signed_varint();
            right_.heard_at = in.empty() ? right_.heard_at : in.signed_varint();
        }
    }

    void push(Changes changes, Arena& /*arena*/) override { join(left_, right_, changes); }
    void push_right(Changes changes, Arena& /*arena*/) override { join(right_, left_, changes); }

    bool work(Arena& /*arena*/) override {
        // At the end of the input, the operators upstream have emptied their caches by now.
        has_ended_ = action_.pads_at_end && task_.has_read_all();
        if (action_.is_on_clock) {
            read_clock();
            expire(left_);
            expire(right_);
        } else {
            notice_silence();
        }
        if (!has_padding_due()) {
            return false;
        }
        unmatched_->pad(time(), last_cause_, out_);
        out_.send();
        task_.mark_dirty();
        return has_padding_due();
    }

    void flush(Arena& /*arena*/) override {
        note_.clear();
        put_signed(note_, left_.latest);
        put_signed(note_, right_.latest);
        put_signed(note_, left_.time);
        put_signed(note_, right_.time);
        put_varint(note_, sequence_);
        put_signed(note_, last_cause_.lane);
        put_signed(note_, last_cause_.watermark);
        put_signed(note_, left_.earliest);
        put_signed(note_, right_.earliest);
        put_signed(note_, active_at_);
        put_signed(note_, time_without_rows_);
        put_signed(note_, left_.heard_at);
        put_signed(note_, right_.heard_at);
    }

private:
    int64_t time_of_rows() const {
        return add_time(std::max(left_.latest, right_.latest),
                        -std::max(left_.delay, right_.delay));
    }
    int64_t time() const {
        return has_ended_ ? end_of_time : std::max(time_of_rows(), time_without_rows_);
    }
    bool has_padding_due() const { return unmatched_ && unmatched_->may_be_due(time()); }

    /// Under a bound in the condition, rows also wait for a side that lags, unless it is silent.
    int64_t kept_from(const Buffer& buffer) const {
        const Buffer& other = buffer.side == Side::Left ? right_ : left_;
        const bool waits = other.time_column &&
                           now_ < add_time(other.heard_at, idle_timeout_.value_or(millis_per_day));
        return add_time(waits ? std::min(buffer.time, other.time) : buffer.time, -retention_);
    }

    /// Only for a join with a grace period.
    int64_t open_until(const Buffer& buffer, int64_t timestamp) const {
        return add_time(add_time(timestamp, buffer.reach), *action_.grace);
    }

    void read_clock() {
        now_ = task_.clock().now();
        if (action_.is_on_clock) {
            now_ = std::max(now_, left_.latest);
            left_.latest = left_.time = right_.latest = right_.time = now_;
        }
    }

    void notice_silence() {
        time_without_rows_ = std::max(time_without_rows_, task_.manual_watermark());
        if (!idle_timeout_ || time_of_rows() == no_time) {
            return;
        }
        const int64_t silence = task_.clock().now() - active_at_;
        if (silence >= *idle_timeout_ && task_.is_caught_up()) {
            time_without_rows_ = std::max(time_without_rows_, add_time(time_of_rows(), silence));
        }
    }

    void expire(Buffer& buffer) {
        const int64_t from = kept_from(buffer);
        if (buffer.earliest < from &&
            buffer.segments.of(buffer.earliest) < buffer.segments.of(from)) {
            buffer.segments.expire(buffer.store, from, task_.counters().expired_rows);
            buffer.earliest = from;
            task_.mark_dirty();
        }
    }

    /// None if the row has no time, and so can match nothing.
    std::optional<int64_t> time_of(const Buffer& own, const Change& change) const {
        if (!own.time_column) {
            return action_.is_on_clock ? now_ : change.timestamp;
        }
        const Value time = change.row[*own.time_column];
        return time.is_null() ? std::nullopt : std::optional(time.as_int());
    }

    void join(Buffer& own, Buffer& other, Changes changes) {
        if (action_.ttl || own.time_column) {
            read_clock();
            own.heard_at = changes.empty() ? own.heard_at : now_;
        }
        if (idle_timeout_ && !changes.empty()) {
            active_at_ = task_.clock().now();
        }
        for (const Change& change : changes) {
            if (change.row == nullptr) {
                continue;
            }
            const std::optional<int64_t> at = time_of(own, change);
            if (at && is_matchable(change.key, shape_.key.size())) {
                join_row(own, other, change, *at);
            } else if (is_preserved(action_.kind, own.side)) {
                emit_padded(own.side, change);
            }
        }
        out_.send();
        expire(own);
        expire(other);
    }

    void write_value(const Buffer& own, const Change& change, int64_t at) {
        const bool expires = action_.ttl && !action_.is_on_clock;
        value_.assign(1, static_cast<char>((at != change.timestamp ? has_timestamp : 0) |
                                           (expires ? has_deadline : 0)));
        if (at != change.timestamp) {
            put_signed(value_, change.timestamp);
        }
        if (expires) {
            put_signed(value_, add_time(now_, action_.ttl.value_or(0)));
        }
        put_row(value_, {change.row, own.shape.row.size()});
    }

    void join_row(Buffer& own, Buffer& other, const Change& change, int64_t at) {
        join_key_.clear();
        put_key(join_key_, {change.key, shape_.key.size()});
        if (shape_.window != plan::WindowKind::None) {
            put_ordered(join_key_, change.window_start);
            put_ordered(join_key_, change.window_end);
        }
        write_value(own, change, at);
        if (!task_.has_room(join_key_.size() + value_.size(), change, own.shape)) {
            return;
        }

        own.latest = std::max(own.latest, at);
        own.time = std::max(own.time, std::min(add_time(own.latest, -own.delay), change.watermark));
        last_cause_.lane = change.lane;
        last_cause_.watermark = change.watermark;
        ++sequence_;
        if (has_padding_due()) {
            unmatched_->pad(time(), change, out_);
        }

        if (!probe(own, other, change, at) && is_preserved(action_.kind, own.side)) {
            if (unmatched_ && open_until(own, at) >= time()) {
                unmatched_->add({open_until(own, at), sequence_}, own.side, change);
                value_.front() =
                    static_cast<char>(static_cast<uint8_t>(value_.front()) | came_unmatched);
            } else {
                emit_padded(own.side, change);
            }
        }
        if (at >= kept_from(own)) {
            start_key(key_, own.segments.of(at), at);
            put_big_endian(key_, sequence_);
            own.store.put(key_, value_);
            own.segments.count(at, 1);
            own.earliest = std::min(own.earliest, at);
        }
    }

    /// Emits the change's matches, oldest first. False if it has none.
    bool probe(const Buffer& own, const Buffer& other, const Change& change, int64_t at) {
        const int64_t from =
            std::max({add_time(at, -other.reach), kept_from(other), other.earliest});
        const int64_t to = std::min(add_time(at, own.reach), other.latest);
        bool matched = false;
        const auto visit = [&](BytesView key, BytesView value) {
            matched = try_match(other, change, key, value) || matched;
            return true;
        };
        for (int64_t segment = other.segments.of(from);
             from <= to && segment <= other.segments.of(to); ++segment) {
            start_key(key_, segment, from);
            start_key(end_key_, segment, to);
            put_big_endian(end_key_, UINT64_MAX);
            other.store.scan(key_, end_key_, std::cref(visit));
        }
        return matched;
    }

    bool try_match(const Buffer& other, Change result, BytesView key, BytesView value) {
        ByteReader suffix(key.substr(key.size() - 16));
        const int64_t at = suffix.ordered();
        Arena& arena = out_.arena();
        ByteReader in(arena.copy(value));
        const unsigned flags = in.byte();
        const int64_t timestamp = (flags & has_timestamp) != 0 ? in.signed_varint() : at;
        if ((flags & has_deadline) != 0 && in.signed_varint() <= now_) {
            out_.skip();
            return false;
        }
        result.row =
            rows_.make(other.side, read_row(in, other.shape.row.size(), arena), result.row, arena);
        if (!condition_.holds(result.row, arena, &result)) {
            out_.skip();
            return false;
        }
        // A row whose window has closed is padded, whether or not its turn has come yet.
        if ((flags & came_unmatched) != 0 && unmatched_ && open_until(other, at) >= time()) {
            unmatched_->remove({open_until(other, at), suffix.big_endian()});
        }
        result.timestamp = std::max(result.timestamp, timestamp);
        out_.add(result);
        return true;
    }

    void emit_padded(Side side, Change result) {
        result.row = rows_.make(side, result.row, nullptr, out_.arena());
        out_.add(result);
    }

    void start_key(Bytes& key, int64_t segment, int64_t timestamp) const {
        Segments::start_key(key, segment);
        key += join_key_;
        put_ordered(key, timestamp);
    }

    const plan::Shape& shape_;
    const plan::StreamJoin& action_;
    int64_t retention_;
    Buffer left_;
    Buffer right_;
    std::optional<UnmatchedRows> unmatched_;
    JoinedRows rows_;
    JoinCondition condition_;
    FanOut out_;
    TaskContext& task_;
    Bytes& note_;
    std::optional<int64_t> idle_timeout_;
    /// The clock at the last row, and where silence has brought the time since.
    int64_t active_at_;
    int64_t time_without_rows_ = no_time;
    uint64_t sequence_ = 0;
    /// The clock's time, as read for this batch, in a join with a TTL or time columns.
    int64_t now_ = no_time;
    bool has_ended_ = false;
    /// The lane and the watermark for rows that are padded between batches.
    Change last_cause_;
    Bytes join_key_;
    Bytes key_;
    Bytes end_key_;
    Bytes value_;
};

}  // namespace

std::unique_ptr<Join> make_stream_join(const plan::Step& step, TaskContext& task, Operator& next) {
    return std::make_unique<StreamJoin>(step, std::get<plan::StreamJoin>(step.action), task, next);
}

}  // namespace weir
