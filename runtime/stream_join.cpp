#include <optional>

#include "core/value_codec.h"
#include "core/value_text.h"
#include "runtime/joins.h"
#include "runtime/query_counters.h"
#include "runtime/unmatched_rows.h"

namespace weir {
namespace {

/// How far behind its side's latest time a row can still be matched. Without a grace period,
/// ksqlDB keeps rows for a day.
int64_t retention_of(const plan::StreamJoin& action) {
    const int64_t size = add_time(action.before, action.after);
    return action.grace ? add_time(size, *action.grace) : std::max(size, millis_per_day);
}

/// One side's recent rows. A key is the segment, the join key with its window, the timestamp and
/// the sequence number. A value is a byte that says if the row came unmatched, and the row.
struct Buffer {
    Side side;
    StateStore& store;
    Segments segments;
    const plan::Shape& shape;
    /// How much later than a row of this side its match may be.
    int64_t reach;
    int64_t latest = no_time;
    /// The same, held back by the slowest partition before a repartition. Rows expire by it.
    int64_t time = no_time;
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
                .reach = action.after},
          right_{.side = Side::Right,
                 .store = task.store(action.store + "-right", StoreKind::Segmented),
                 .segments = Segments(retention_),
                 .shape = step.inputs.back().shape,
                 .reach = action.before},
          rows_(step),
          out_(next),
          task_(task),
          note_(task.note(action.store)) {
        if (action.grace && action.kind != plan::JoinKind::Inner) {
            unmatched_.emplace(step, action.store + "-unmatched", retention_, task);
        }
        if (ByteReader in(note_); !in.empty()) {
            left_.latest = in.signed_varint();
            right_.latest = in.signed_varint();
            left_.time = in.signed_varint();
            right_.time = in.signed_varint();
            sequence_ = in.varint();
            last_cause_.lane = static_cast<int32_t>(in.signed_varint());
            last_cause_.watermark = in.signed_varint();
        }
    }

    void push(Changes changes, Arena& /*arena*/) override { join(left_, right_, changes); }
    void push_right(Changes changes, Arena& /*arena*/) override { join(right_, left_, changes); }

    bool work(Arena& /*arena*/) override {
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
    }

private:
    int64_t time() const { return std::max(left_.latest, right_.latest); }
    bool has_padding_due() const { return unmatched_ && unmatched_->may_be_due(time()); }
    int64_t kept_from(const Buffer& buffer) const { return add_time(buffer.time, -retention_); }

    /// Only for a join with a grace period.
    int64_t open_until(const Buffer& buffer, int64_t timestamp) const {
        return add_time(add_time(timestamp, buffer.reach), *action_.grace);
    }

    void join(Buffer& own, Buffer& other, Changes changes) {
        for (const Change& change : changes) {
            if (change.row == nullptr) {
                continue;
            }
            if (change.key != nullptr) {
                join_row(own, other, change);
            } else if (is_preserved(action_.kind, own.side)) {
                emit(own.side, change, nullptr, change.timestamp);
            }
        }
        out_.send();
        own.segments.expire(own.store, kept_from(own), task_.counters().expired_rows);
    }

    void join_row(Buffer& own, Buffer& other, const Change& change) {
        join_key_.clear();
        put_key(join_key_, {change.key, shape_.key.size()});
        if (shape_.window != plan::WindowKind::None) {
            put_ordered(join_key_, change.window_start);
            put_ordered(join_key_, change.window_end);
        }
        value_.assign(1, '\0');
        put_row(value_, {change.row, own.shape.row.size()});
        if (!task_.has_room(join_key_.size() + value_.size(), change, own.shape)) {
            return;
        }

        own.latest = std::max(own.latest, change.timestamp);
        own.time = std::max(own.time, std::min(own.latest, change.watermark));
        last_cause_.lane = change.lane;
        last_cause_.watermark = change.watermark;
        ++sequence_;
        if (has_padding_due()) {
            unmatched_->pad(time(), change, out_);
        }

        bool waits = false;
        if (!probe(own, other, change) && is_preserved(action_.kind, own.side)) {
            waits = unmatched_ && open_until(own, change.timestamp) >= time();
            if (waits) {
                unmatched_->add({open_until(own, change.timestamp), sequence_}, own.side, change);
            } else {
                emit(own.side, change, nullptr, change.timestamp);
            }
        }
        if (change.timestamp >= kept_from(own)) {
            start_key(key_, own.segments.of(change.timestamp), change.timestamp);
            put_big_endian(key_, sequence_);
            value_.front() = waits ? '\1' : '\0';
            own.store.put(key_, value_);
            own.segments.count(change.timestamp, 1);
        }
    }

    /// Emits the change's matches, oldest first. False if it has none.
    bool probe(const Buffer& own, const Buffer& other, const Change& change) {
        const int64_t from = std::max(add_time(change.timestamp, -other.reach), kept_from(other));
        const int64_t to = std::min(add_time(change.timestamp, own.reach), other.latest);
        bool matched = false;
        const auto visit = [&](BytesView key, BytesView value) {
            emit_match(other, change, key, value);
            matched = true;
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

    void emit_match(const Buffer& other, const Change& change, BytesView key, BytesView value) {
        ByteReader suffix(key.substr(key.size() - 16));
        const int64_t timestamp = suffix.ordered();
        ByteReader in(out_.arena().copy(value));
        // A row whose window has closed is padded, whether or not its turn has come yet.
        if (in.byte() != 0 && unmatched_ && open_until(other, timestamp) >= time()) {
            unmatched_->remove({open_until(other, timestamp), suffix.big_endian()});
        }
        emit(opposite(other.side), change, read_row(in, other.shape.row.size(), out_.arena()),
             timestamp);
    }

    void emit(Side side, Change result, const Value* match, int64_t match_time) {
        result.row = rows_.make(side, result.row, match, out_.arena());
        result.timestamp = std::max(result.timestamp, match_time);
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
    FanOut out_;
    TaskContext& task_;
    Bytes& note_;
    uint64_t sequence_ = 0;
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
