#include <algorithm>
#include <functional>
#include <iterator>
#include <optional>
#include <vector>

#include "core/value_codec.h"
#include "runtime/accumulators.h"
#include "runtime/late_rows.h"
#include "runtime/segments.h"
#include "runtime/windows.h"

namespace weir {
namespace {

/// A key has a sliding window for each set of its rows that lie within the size of each other: one
/// that ends at each row, and one that starts just after each row unless it would be empty. Both
/// bounds belong to the window.
///
/// A row goes into the open windows that hold it, and a window that it brings about gets all its
/// rows at once, combined. So the rows are kept too. A key is the segment, the group, the timestamp
/// and a sequence number, and a value is the aggregates' arguments.
class SlidingAssigner final : public Operator {
public:
    SlidingAssigner(const plan::Step& step, const plan::Aggregate& action, TaskContext& task,
                    const Watermark* watermark, Operator& next)
        : input_(step.inputs.front().shape),
          width_(action.late_rows ? action.late_rows->marker : input_.row.size()),
          size_(action.window.size),
          grace_(action.window.grace.value_or(end_of_time)),
          task_(task),
          watermark_(watermark),
          store_(task.store(action.store + "-rows", StoreKind::Segmented)),
          note_(task.note(action.store + "-rows")),
          segments_(action.window.grace ? std::optional(size_ + grace_) : std::nullopt),
          accumulators_(action.calls, task.settings(),
                        [this](std::string_view cause, const Change& change) {
                            // The others were reported when they came.
                            if (&change == arrival_) {
                                task_.reject({.cause = cause, .change = change, .shape = input_});
                            }
                        }),
          late_(step, task),
          next_(next) {
        if (ByteReader in(note_); !in.empty()) {
            sequence_ = in.varint();
            latest_ = in.signed_varint();
        }
    }

    void push(Changes changes, Arena& arena) override {
        constexpr size_t batch = 1024;
        for (const Change& change : changes) {
            add(change, arena);
            scratch_.reset();
            if (results_.size() >= batch || &change == &changes.back()) {
                next_.push(results_, arena);
                results_.clear();
            }
        }
    }

    bool work(Arena& arena) override {
        late_.work(arena);
        // The row just before the earliest open window tells that the window exists.
        const int64_t last_closed_end = add_time(add_time(watermark_->value(), -grace_), -1);
        segments_.expire(store_, add_time(last_closed_end, -size_));
        return false;
    }

    void flush(Arena& arena) override {
        late_.flush(arena);
        results_.shrink_to_fit();
        near_ = std::vector<Kept>();
        note_.clear();
        put_varint(note_, sequence_);
        put_signed(note_, latest_);
    }

private:
    struct Kept {
        int64_t timestamp;
        uint64_t sequence;
        BytesView arguments;
    };

    bool is_open(int64_t start, int64_t time) const {
        return add_time(add_time(start, size_), grace_) >= time;
    }

    void add(const Change& change, Arena& arena) {
        const int64_t time = change.timestamp;
        if (!is_open(time, std::max(change.lane_time, change.watermark))) {
            late_.add(change, arena);
            return;
        }
        group_.clear();
        put_key(group_, {change.key, input_.key.size()});
        value_.clear();
        put_row(value_, {change.row, width_});
        if (!task_.has_room(group_.size() + value_.size(), change, input_)) {
            return;
        }
        read_near(time);
        find_starts(time, old_starts_);
        near_.insert(std::ranges::upper_bound(near_, time, {}, &Kept::timestamp),
                     {time, ++sequence_, value_});
        find_starts(time, starts_);
        const int64_t last_to_hold_it = *std::prev(std::ranges::upper_bound(starts_, time));
        if (!is_open(last_to_hold_it, std::max(change.lane_time, change.watermark))) {
            late_.add(change, arena);
            return;
        }

        start_key(from_, segments_.of(time), time);
        put_big_endian(from_, sequence_);
        store_.put(from_, value_);
        latest_ = std::max(latest_, time);
        // By the watermark alone, so that a window that is open has had all its rows.
        for (const int64_t start : starts_) {
            if (is_open(start, change.watermark)) {
                offer(change, start, arena);
            }
        }
    }

    void offer(const Change& change, int64_t start, Arena& arena) {
        const bool exists = std::ranges::binary_search(old_starts_, start);
        if (exists && start > change.timestamp) {
            return;
        }
        Change& result = results_.emplace_back(change);
        result.window_start = start;
        result.window_end = add_time(start, size_);
        if (!exists) {
            combine(change, result, arena);
        }
    }

    /// Makes `result` stand for all the rows in its window, in the order in which they came.
    void combine(const Change& arrival, Change& result, Arena& arena) {
        held_.assign(std::ranges::lower_bound(near_, result.window_start, {}, &Kept::timestamp),
                     std::ranges::upper_bound(near_, result.window_end, {}, &Kept::timestamp));
        result.timestamp = held_.back().timestamp;
        result.combined = static_cast<uint32_t>(held_.size());
        if (!std::ranges::is_sorted(held_, {}, &Kept::sequence)) {
            std::ranges::sort(held_, {}, &Kept::sequence);
        }
        const Accumulators::Scoped states(accumulators_, combining_);
        arrival_ = &arrival;
        Change earlier;
        for (const Kept& row : held_) {
            ByteReader in(row.arguments);
            earlier.row = read_row(in, width_, scratch_);
            accumulators_.add(states.get(), row.sequence == sequence_ ? arrival : earlier);
        }
        saved_.clear();
        accumulators_.save(states.get(), saved_);
        auto* partial = arena.make_array<Value>(1);
        *partial = Value::bytes(arena.copy(saved_));
        result.row = partial;
    }

    /// All the rows that bear on the windows that a row at `time` is in, or brings about.
    void read_near(int64_t time) {
        near_.clear();
        const int64_t from = time - size_ - 1;
        const int64_t to = std::min(add_time(time, size_ + 1), latest_);
        const auto visit = [&](BytesView key, BytesView value) {
            ByteReader suffix(key.substr(key.size() - 16));
            const int64_t timestamp = suffix.ordered();
            near_.push_back({timestamp, suffix.big_endian(), scratch_.copy(value)});
            return true;
        };
        for (int64_t segment = segments_.of(from); from <= to && segment <= segments_.of(to);
             ++segment) {
            start_key(from_, segment, from);
            start_key(to_, segment, to);
            put_big_endian(to_, UINT64_MAX);
            store_.scan(from_, to_, std::cref(visit));
        }
    }

    /// The starts, in order, of the windows that hold `time` or start just after it.
    void find_starts(int64_t time, std::vector<int64_t>& starts) const {
        starts.clear();
        const auto note = [&](int64_t start) {
            if (start >= time - size_ && start - 1 <= time) {
                starts.push_back(start);
            }
        };
        for (const Kept& row : near_) {
            // No window starts before 1970, so the earliest rows share one.
            note(std::max<int64_t>(row.timestamp - size_, 0));
        }
        for (size_t i = 1; i < near_.size(); ++i) {
            const int64_t step = near_[i].timestamp - near_[i - 1].timestamp;
            if (step > 0 && step <= size_ + 1) {
                note(near_[i - 1].timestamp + 1);
            }
        }
        if (!std::ranges::is_sorted(starts)) {
            std::ranges::sort(starts);
        }
        starts.erase(std::ranges::unique(starts).begin(), starts.end());
    }

    void start_key(Bytes& key, int64_t segment, int64_t timestamp) const {
        Segments::start_key(key, segment);
        key += group_;
        put_ordered(key, timestamp);
    }

    const plan::Shape& input_;
    size_t width_;
    int64_t size_;
    int64_t grace_;
    TaskContext& task_;
    const Watermark* watermark_;
    StateStore& store_;
    Bytes& note_;
    Segments segments_;
    Accumulators accumulators_;
    LateRows late_;
    Operator& next_;
    uint64_t sequence_ = 0;
    int64_t latest_ = no_time;
    std::vector<Change> results_;

    // Of the row in hand.
    const Change* arrival_ = nullptr;
    Arena scratch_;
    std::vector<Kept> near_;
    std::vector<Kept> held_;
    std::vector<int64_t> old_starts_;
    std::vector<int64_t> starts_;
    std::vector<uint64_t> combining_;
    Bytes group_;
    Bytes value_;
    Bytes saved_;
    Bytes from_;
    Bytes to_;
};

}  // namespace

std::unique_ptr<Operator> make_sliding_assigner(const plan::Step& aggregate, TaskContext& task,
                                                const Watermark* watermark, Operator& next) {
    return std::make_unique<SlidingAssigner>(aggregate, std::get<plan::Aggregate>(aggregate.action),
                                             task, watermark, next);
}

}  // namespace weir
