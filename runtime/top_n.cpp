#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "core/memory_budget.h"
#include "core/value_codec.h"
#include "runtime/aggregation.h"
#include "runtime/ordering.h"
#include "runtime/sort_keys.h"
#include "runtime/top_n_layout.h"
#include "state/bytes_map.h"

namespace weir {
namespace {

constexpr size_t own_columns = plan::PartitionRows::own_columns;

/// A ranking is read when it is first touched. When the cache is drained it is written back, and
/// the ranks whose rows have changed go downstream.
///
/// A table's row may fall or go, and another must then move up. So a second store has all of its
/// rows, under their ranking's key and their order. With EMIT FINAL no row changes, and a second
/// store lists the open windows instead, by their end and their ranking's key.
class TopN final : public Operator {
public:
    TopN(const plan::Step& step, const plan::TopN& action, TaskContext& task, Operator& next,
         const AggregateOptions& options)
        : action_(action),
          input_(step.inputs.front().shape),
          task_(task),
          options_(options),
          layout_(step),
          order_(action.order, input_, task),
          expires_(step.state_ttl && !layout_.is_windowed()),
          store_(open(action.store, step)),
          candidates_(input_.is_table && !action.emit_final ? &open(action.store + "-rows", step)
                                                            : nullptr),
          open_(action.emit_final ? &task.store(action.store + "-open", StoreKind::Plain)
                                  : nullptr),
          note_(task.note(action.store)),
          times_(AggregateTimes::load(note_)),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        int64_t misses = 0;
        for (const Change& change : changes) {
            if (!is_wanted(change)) {
                continue;
            }
            layout_.put_key(key_, change);
            const auto found = places_.find(key_);
            misses += found == places_.end() ? 1 : 0;
            apply(found != places_.end() ? *found->second : load(change), change, arena);
            if (options_.cache_bytes == 0) {
                write_back(rankings_.front(), arena);
                clear();
            }
        }
        task_.counters().cache_hits += std::ssize(changes) - misses;
        task_.counters().cache_misses += misses;
        emit(arena);
        const size_t bytes = memory_.used() + ranking_bytes_;
        claim_.set(bytes);
        if (bytes > options_.cache_bytes || claim_.is_too_large()) {
            drain();
        }
    }

    bool work(Arena& arena) override {
        if (!layout_.is_windowed()) {
            return false;
        }
        times_.watermark = std::max(times_.watermark, options_.watermark->value());
        if (open_ != nullptr && is_closed(next_end_)) {
            drain();
            if (close_some(arena)) {
                return true;
            }
        }
        if (open_ != nullptr && options_.result_time != nullptr) {
            *options_.result_time = add_time(times_.watermark, -action_.window.grace.value_or(0));
        }
        // The cache may hold the last changes of a window that is about to expire.
        const int64_t retained = layout_.retained_from(drained_at_);
        if (candidates_ != nullptr) {
            candidate_segments_.expire(*candidates_, retained);
        }
        layout_.segments().expire(store_, retained, task_.counters().expired_rows);
        return false;
    }

    void flush(Arena& /*arena*/) override {
        drain();
        drained_at_ = times_.watermark;
        if (open_ == nullptr && options_.result_time != nullptr) {
            *options_.result_time = drained_at_;
        }
        note_ = times_.save();
        places_ = BytesMap<Ranking*>();
        results_.shrink_to_fit();
    }

private:
    struct Ranking {
        BytesView key;
        /// As stored. Empty if there was none.
        BytesView before;
        /// The first rows in order, with no gap.
        std::vector<RankedRow> rows;
        /// Whether the partition has no rows but these.
        bool is_whole = true;
        /// The latest timestamp of its changes, which is that of a tombstone.
        int64_t timestamp = 0;
    };

    StateStore& open(const std::string& name, const plan::Step& step) {
        return layout_.is_windowed() ? task_.store(name, StoreKind::Segmented)
                                     : task_.keyed_store(name, step.state_ttl);
    }

    bool is_closed(int64_t end) const {
        return end != end_of_time &&
               add_time(end, action_.window.grace.value_or(0)) <= times_.watermark;
    }

    bool is_wanted(const Change& change) {
        if (std::ranges::any_of(Row(change.key, layout_.partition_width()), &Value::is_null)) {
            if (change.row != nullptr) {
                task_.reject(
                    {.cause = "its PARTITION BY has a NULL, which the key of a top-N cannot hold",
                     .change = change,
                     .shape = input_});
            }
            return false;
        }
        if (layout_.is_windowed() &&
            (open_ != nullptr ? is_closed(change.window_end)
                              : change.window_end < layout_.retained_from(
                                                        std::max(drained_at_, change.lane_time)))) {
            task_.count_late(1);
            return false;
        }
        return true;
    }

    Ranking& load(const Change& change) {
        Ranking& ranking = rankings_.emplace_back();
        ranking.key = memory_.copy(key_);
        places_.emplace(ranking.key, &ranking);
        if (const auto value = store_.get(ranking.key)) {
            ranking.before = memory_.copy(*value);
            TopNLayout::read_rows(ranking.before, ranking.rows);
            ranking.is_whole = std::ssize(ranking.rows) < action_.count;
        } else if (open_ != nullptr) {
            open_->put(open_key(change.window_end, ranking.key), {});
            next_end_ = std::min(next_end_, change.window_end);
        }
        if (expires_ && candidates_ != nullptr) {
            // Each row expires by itself, so the stored ranking may have some that are gone.
            ranking.rows.clear();
            ranking.is_whole = false;
        }
        ranking_bytes_ += (2 * sizeof(Ranking)) + (ranking.rows.capacity() * sizeof(RankedRow));
        return ranking;
    }

    /// Makes `key_` the ranking's key and the row's order, and returns the latter. It is empty if
    /// the row is to be left out.
    BytesView order_of(const Ranking& ranking, const Change& change, const Value* row,
                       Arena& arena) {
        key_ = ranking.key;
        if (order_.append(key_, row, arena, row == change.row ? &change : nullptr) == nullptr) {
            return {};
        }
        if (input_.is_table) {
            put_table_tie(key_, row[0].is_null() ? Row() : row[0].items(), change);
        } else {
            put_stream_tie(key_, change.timestamp, row[1].as_int(), action_.later_wins);
        }
        return BytesView(key_).substr(ranking.key.size());
    }

    void apply(Ranking& ranking, const Change& change, Arena& arena) {
        ranking.timestamp = std::max(ranking.timestamp, change.timestamp);
        if (change.previous != nullptr && candidates_ != nullptr) {
            remove(ranking, order_of(ranking, change, change.previous, arena));
        }
        if (change.row != nullptr) {
            insert(ranking, order_of(ranking, change, change.row, arena), change);
        }
    }

    void remove(Ranking& ranking, BytesView order) {
        if (order.empty()) {
            return;
        }
        candidates_->erase(key_);
        const auto found = std::ranges::lower_bound(ranking.rows, order, {}, &RankedRow::order);
        if (found != ranking.rows.end() && found->order == order) {
            ranking.rows.erase(found);
        }
    }

    void insert(Ranking& ranking, BytesView order, const Change& change) {
        if (order.empty()) {
            return;
        }
        std::vector<RankedRow>& rows = ranking.rows;
        const auto place = action_.later_wins || input_.is_table
                               ? std::ranges::lower_bound(rows, order, {}, &RankedRow::order)
                               : std::ranges::upper_bound(rows, order, {}, &RankedRow::order);
        const bool is_ranked =
            place != rows.end() || (ranking.is_whole && std::ssize(rows) < action_.count);
        if (is_ranked || candidates_ != nullptr) {
            value_.clear();
            put_signed(value_, change.timestamp);
            put_row(value_, {change.row + own_columns, input_.row.size() - own_columns});
            if (!task_.has_room(key_.size() + value_.size(), change, input_)) {
                return;
            }
        }
        if (candidates_ != nullptr) {
            candidates_->put(key_, value_);
        }
        if (!is_ranked) {
            ranking.is_whole = false;
        } else if (input_.is_table && place != rows.end() && place->order == order) {
            place->value = memory_.copy(value_);
        } else {
            rows.insert(place, {memory_.copy(order), memory_.copy(value_)});
            ranking_bytes_ += sizeof(RankedRow);
        }
        if (std::ssize(rows) > action_.count) {
            rows.pop_back();
            ranking.is_whole = false;
        }
    }

    void refill(Ranking& ranking) {
        std::vector<RankedRow>& rows = ranking.rows;
        if (candidates_ == nullptr || ranking.is_whole || std::ssize(rows) == action_.count) {
            return;
        }
        key_ = ranking.key;
        if (!rows.empty()) {
            key_.append(rows.back().order) += '\0';
        }
        candidates_->scan(key_, prefix_end(ranking.key), [&](BytesView key, BytesView value) {
            rows.push_back({memory_.copy(key.substr(ranking.key.size())), memory_.copy(value)});
            return std::ssize(rows) < action_.count;
        });
    }

    void write_back(Ranking& ranking, Arena& arena) {
        refill(ranking);
        before_.clear();
        if (!ranking.before.empty()) {
            TopNLayout::read_rows(ranking.before, before_);
        }
        if (before_ == ranking.rows && !expires_) {
            return;
        }
        if (ranking.rows.empty()) {
            store_.erase(ranking.key);
        } else {
            TopNLayout::put_rows(value_, ranking.rows);
            store_.put(ranking.key, value_);
        }
        Change described = layout_.describe(ranking.key, arena);
        described.timestamp = ranking.timestamp;
        if (layout_.is_windowed()) {
            layout_.segments().count(described.window_end,
                                     std::ssize(ranking.rows) - std::ssize(before_));
        }
        if (open_ == nullptr) {
            add_differences(described, before_, ranking.rows, arena);
        }
    }

    void add_differences(const Change& described, std::span<const RankedRow> before,
                         std::span<const RankedRow> after, Arena& arena) {
        for (size_t i = 0; i < std::max(before.size(), after.size()); ++i) {
            const RankedRow* old = i < before.size() ? &before[i] : nullptr;
            const RankedRow* row = i < after.size() ? &after[i] : nullptr;
            if (old != nullptr && row != nullptr && old->value == row->value) {
                continue;
            }
            const auto rank = static_cast<int64_t>(i + 1);
            Change& result = results_.emplace_back(layout_.at_rank(described, rank, row, arena));
            if (old != nullptr && options_.needs_previous) {
                result.previous = layout_.at_rank(described, rank, old, arena).row;
            }
        }
    }

    void drain() {
        constexpr size_t batch = 512;
        for (Ranking& ranking : rankings_) {
            write_back(ranking, draining_);
            if (results_.size() >= batch || &ranking == &rankings_.back()) {
                emit(draining_);
                draining_.reset();
            }
        }
        clear();
        claim_.set(0);
    }

    void clear() {
        places_.clear();
        rankings_.clear();
        memory_.reset();
        ranking_bytes_ = 0;
    }

    bool close_some(Arena& arena) {
        constexpr size_t batch = 256;
        std::vector<BytesView> closed;
        const Bytes from = cursor_.empty() ? Bytes(open_key(next_end_, {})) : std::move(cursor_);
        cursor_.clear();
        next_end_ = end_of_time;
        open_->scan(from, {}, [&](BytesView key, BytesView /*value*/) {
            const int64_t end = ByteReader(key).ordered();
            if (is_closed(end) && closed.size() < batch) {
                closed.push_back(arena.copy(key));
                return true;
            }
            next_end_ = end;
            cursor_ = is_closed(end) ? key : BytesView();
            return false;
        });
        for (const BytesView listed : closed) {
            const BytesView key = listed.substr(sizeof(int64_t));
            if (const auto value = store_.get(key)) {
                TopNLayout::read_rows(*value, before_);
                add_differences(layout_.describe(key, arena), {}, before_, arena);
            }
            open_->erase(listed);
            task_.mark_dirty();
        }
        emit(arena);
        return !cursor_.empty();
    }

    BytesView open_key(int64_t end, BytesView ranking) {
        value_.clear();
        put_ordered(value_, end);
        return value_.append(ranking);
    }

    void emit(Arena& arena) {
        if (!results_.empty()) {
            next_.push(results_, arena);
            results_.clear();
        }
    }

    const plan::TopN& action_;
    const plan::Shape& input_;
    TaskContext& task_;
    AggregateOptions options_;
    TopNLayout layout_;
    Segments candidate_segments_ = layout_.segments();
    SortKeys order_;
    bool expires_;
    StateStore& store_;
    StateStore* candidates_;
    StateStore* open_;
    Bytes& note_;
    AggregateTimes times_;
    /// The watermark when the cache was last flushed.
    int64_t drained_at_ = times_.watermark;
    /// No open window ends before this.
    int64_t next_end_ = no_time;
    /// Where closing stopped, while it is under way.
    Bytes cursor_;
    Operator& next_;

    /// In the order of their first changes.
    std::deque<Ranking> rankings_;
    BytesMap<Ranking*> places_;
    Arena memory_;
    size_t ranking_bytes_ = 0;
    MemoryClaim claim_{MemoryUse::Caches};

    std::vector<Change> results_;
    std::vector<RankedRow> before_;
    Arena draining_;
    Bytes key_;
    Bytes value_;
};

}  // namespace

std::unique_ptr<Operator> make_top_n(const plan::Step& step, TaskContext& task, Operator& next,
                                     const AggregateOptions& options) {
    return std::make_unique<TopN>(step, std::get<plan::TopN>(step.action), task, next, options);
}

}  // namespace weir
