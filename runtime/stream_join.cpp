#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "core/value_codec.h"
#include "core/value_text.h"
#include "planner/source_time.h"
#include "runtime/backlog.h"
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
    /// The same, held back by the delay, and by the slowest partition before a repartition, or
    /// else brought on by `upstream`. Rows expire by it.
    int64_t time = no_time;
    /// No row that was ever kept is earlier.
    int64_t earliest = end_of_time;
    /// The column of its rows that holds their time.
    std::optional<size_t> time_column;
    /// When it last brought a row, on the clock. Only kept up in a join with time columns.
    int64_t heard_at = no_time;
    /// If not null, its lanes tell the side's time, though its rows may all go to other tasks.
    const Watermark* upstream = nullptr;
};

/// How far a row had come with its matches when the turn ended.
struct Pause {
    int64_t at = 0;
    bool has_match = false;
    /// The key of the other side's row that it meets next.
    Bytes next;
};

class StreamJoin final : public Join {
public:
    StreamJoin(const plan::Step& step, const plan::StreamJoin& action, TaskContext& task,
               Operator& next, std::array<const Watermark*, 2> upstream)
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
          turn_(task.turn()),
          backlog_(step, task, left_.store),
          note_(task.note(action.store)),
          idle_timeout_(action.is_on_clock ? std::nullopt : source_time(step).idle_timeout),
          active_at_(task.clock().now()) {
        if (action.grace && action.kind != plan::JoinKind::Inner) {
            unmatched_.emplace(step, action.store + "-unmatched", retention_, task);
        }
        if (!action.times.empty()) {
            left_.time_column = action.times.front().index;
            right_.time_column = action.times.back().index - left_.shape.row.size();
            left_.upstream = action.keeps_to_lanes.front() ? upstream.front() : nullptr;
            right_.upstream = action.keeps_to_lanes.back() ? upstream.back() : nullptr;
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
            if (!in.empty()) {
                load_backlog(in);
            }
        }
    }

    void push(Changes changes, Arena& /*arena*/) override { join(left_, right_, changes); }
    void push_right(Changes changes, Arena& /*arena*/) override { join(right_, left_, changes); }

    void resume(Arena& arena) override {
        if (backlog_.is_empty()) {
            return;
        }
        backlog_.resume(arena, [this](Side side, const Change& change) {
            Buffer& own = side == Side::Left ? left_ : right_;
            Buffer& other = side == Side::Left ? right_ : left_;
            if (pause_) {
                return go_on(own, other, change);
            }
            note_arrival(own, true);
            return join_change(own, other, change);
        });
        end_batch();
    }

    bool work(Arena& /*arena*/) override {
        // At the end of the input, the operators upstream have emptied their caches by now.
        has_ended_ = action_.pads_at_end && task_.has_read_all();
        if (action_.is_on_clock) {
            read_clock();
            expire(left_);
            expire(right_);
        } else {
            notice_silence();
            follow_lanes(left_);
            follow_lanes(right_);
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
        if (!backlog_.is_empty()) {
            save_backlog();
        }
        // A backlog's entries, in the left store, are erased and not outlived.
        if (!std::exchange(has_had_backlog_, !backlog_.is_empty())) {
            set_lifetime(left_);
        }
        set_lifetime(right_);
    }

private:
    void set_lifetime(const Buffer& buffer) const {
        if (retention_ < plan::StreamJoin::forever) {
            // As if it waited, since a silent side may speak again.
            buffer.store.set_lifetime({.until = buffer.latest, .now = kept_from(buffer, true)});
        }
    }

    void save_backlog() {
        backlog_.save(note_);
        put_signed(note_, backlog_segment_);
        put_signed(note_, now_);
        if (pause_) {
            put_signed(note_, pause_->at);
            note_ += pause_->has_match ? '\1' : '\0';
            note_ += pause_->next;
        }
    }

    void load_backlog(ByteReader& in) {
        backlog_.load(in);
        place_backlog(in.signed_varint());
        now_ = in.signed_varint();
        if (!in.empty()) {
            pause_ = {
                .at = in.signed_varint(), .has_match = in.byte() != 0, .next = Bytes(in.rest())};
        }
    }

    /// It lies in a segment of the left store, and nothing expires until it is empty again.
    void place_backlog(int64_t segment) {
        backlog_segment_ = segment;
        has_had_backlog_ = true;
        Segments::start_key(key_, segment);
        backlog_.set_prefix(key_ + Backlog::own_keys);
    }

    int64_t time_of_rows() const {
        return add_time(std::max(left_.latest, right_.latest),
                        -std::max(left_.delay, right_.delay));
    }
    int64_t time() const {
        return has_ended_ ? end_of_time : std::max(time_of_rows(), time_without_rows_);
    }
    bool has_padding_due() const { return unmatched_ && unmatched_->may_be_due(time()); }

    /// Under a bound in the condition, rows also wait for a side that lags, unless it is silent.
    int64_t kept_from(const Buffer& buffer, bool even_if_silent = false) const {
        const Buffer& other = buffer.side == Side::Left ? right_ : left_;
        const bool waits =
            other.time_column &&
            (even_if_silent ||
             now_ < add_time(other.heard_at, idle_timeout_.value_or(millis_per_day)));
        const int64_t time = waits ? std::min(buffer.time, other.time) : buffer.time;
        return std::max(add_time(time, -retention_), reached_from(buffer, other));
    }

    /// No row of a side that keeps to its lanes can match an earlier one of the buffer.
    int64_t reached_from(const Buffer& buffer, const Buffer& other) const {
        const int64_t reach = add_time(buffer.reach, action_.grace.value_or(0));
        return other.upstream != nullptr ? add_time(other.time, -reach) : no_time;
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

    void follow_lanes(Buffer& buffer) const {
        if (buffer.upstream != nullptr) {
            const int64_t slowest =
                std::ranges::min(buffer.upstream->lanes(), {}, &LaneMark::time).time;
            buffer.time = std::max(buffer.time, add_time(slowest, -action_.grace.value_or(0)));
        }
    }

    void expire(Buffer& buffer) {
        // The segment of the latest row stays, since a backlog goes there.
        const int64_t from = std::min(kept_from(buffer), buffer.latest);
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

    void note_arrival(Buffer& own, bool has_rows) {
        if (action_.ttl || own.time_column) {
            read_clock();
            own.heard_at = has_rows ? now_ : own.heard_at;
        }
        if (idle_timeout_ && has_rows) {
            active_at_ = task_.clock().now();
        }
    }

    void join(Buffer& own, Buffer& other, Changes changes) {
        if (backlog_.is_empty()) {
            note_arrival(own, !changes.empty());
        }
        for (const Change& change : changes) {
            if (change.row == nullptr) {
                continue;
            }
            if (!backlog_.is_empty()) [[unlikely]] {
                if (backlog_.has_room(own.side, change)) {
                    backlog_.add(own.side, change);
                }
            } else if (!join_change(own, other, change)) [[unlikely]] {
                place_backlog(left_.segments.of(left_.latest));
                backlog_.add(own.side, change);
            }
        }
        end_batch();
    }

    void end_batch() {
        out_.send();
        if (backlog_.is_empty()) {
            expire(left_);
            expire(right_);
        }
    }

    /// False, as for each of its parts, if the turn ends before the change is through.
    bool join_change(Buffer& own, Buffer& other, const Change& change) {
        const std::optional<int64_t> at = time_of(own, change);
        if (at && is_matchable(change.key, shape_.key.size())) {
            return join_row(own, other, change, *at);
        }
        if (is_preserved(action_.kind, own.side)) {
            emit_padded(own.side, change);
        }
        return true;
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

    void write_entry(const Buffer& own, const Change& change, int64_t at) {
        join_key_.clear();
        put_key(join_key_, {change.key, shape_.key.size()});
        if (shape_.window != plan::WindowKind::None) {
            put_ordered(join_key_, change.window_start);
            put_ordered(join_key_, change.window_end);
        }
        write_value(own, change, at);
    }

    bool join_row(Buffer& own, Buffer& other, const Change& change, int64_t at) {
        write_entry(own, change, at);
        if (!task_.has_room(join_key_.size() + value_.size(), change, own.shape)) {
            return true;
        }
        if (turn_.is_over() && has_padding_due()) {
            return false;
        }

        own.latest = std::max(own.latest, at);
        own.time = std::max(own.time, std::min(add_time(own.latest, -own.delay), change.watermark));
        last_cause_.lane = change.lane;
        last_cause_.watermark = change.watermark;
        ++sequence_;
        if (has_padding_due()) {
            unmatched_->pad(time(), change, out_);
            turn_.spend(has_padding_due() ? FanOut::step * Backlog::visit_cost : 0);
        }
        return finish_row(own, change, at, probe(own, other, change, at, false, {}));
    }

    bool go_on(Buffer& own, const Buffer& other, const Change& change) {
        const Pause pause = std::exchange(pause_, std::nullopt).value_or(Pause());
        write_entry(own, change, pause.at);
        return finish_row(own, change, pause.at,
                          probe(own, other, change, pause.at, pause.has_match, pause.next));
    }

    bool finish_row(Buffer& own, const Change& change, int64_t at, bool has_match) {
        if (pause_) {
            return false;
        }
        if (!has_match && is_preserved(action_.kind, own.side)) {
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
            own.store.add(key_, value_);
            own.segments.count(at, 1);
            own.earliest = std::min(own.earliest, at);
        }
        return true;
    }

    /// Emits the change's matches, oldest first and none below the key `next`, or sets `pause_`.
    /// False if it has had none.
    bool probe(const Buffer& own, const Buffer& other, const Change& change, int64_t at,
               bool has_match, BytesView next) {
        const int64_t from =
            std::max({add_time(at, -other.reach), kept_from(other), other.earliest});
        const int64_t to = std::min(add_time(at, own.reach), other.latest);
        const auto visit = [&](BytesView key, BytesView value) {
            if (turn_.is_over()) [[unlikely]] {
                pause_ = {.at = at, .has_match = has_match, .next = Bytes(key)};
                return false;
            }
            const bool matches = try_match(other, change, key, value);
            turn_.spend(Backlog::visit_cost + (matches ? value.size() + value_.size() : 0));
            has_match = has_match || matches;
            return true;
        };
        for (int64_t segment = next.empty() ? other.segments.of(from) : ByteReader(next).ordered();
             from <= to && segment <= other.segments.of(to) && !pause_; ++segment) {
            start_key(key_, segment, from);
            start_key(end_key_, segment, to);
            put_big_endian(end_key_, UINT64_MAX);
            other.store.scan(next.empty() ? BytesView(key_) : std::exchange(next, {}), end_key_,
                             std::cref(visit));
        }
        return has_match;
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
    Turn& turn_;
    Backlog backlog_;
    int64_t backlog_segment_ = 0;
    bool has_had_backlog_ = false;
    /// Of the backlog's first change, if it has begun.
    std::optional<Pause> pause_;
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

std::unique_ptr<Join> make_stream_join(const plan::Step& step, TaskContext& task, Operator& next,
                                       std::array<const Watermark*, 2> upstream) {
    return std::make_unique<StreamJoin>(step, std::get<plan::StreamJoin>(step.action), task, next,
                                        upstream);
}

}  // namespace weir
