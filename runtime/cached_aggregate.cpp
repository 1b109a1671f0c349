#include <algorithm>

#include "runtime/aggregation.h"
#include "runtime/group_table.h"

namespace weir {
namespace {

/// An aggregate with no window, or with windows of a fixed size. A group is read from the store
/// when it is first touched, and goes back, and downstream, when the cache is drained.
///
/// The cache has two halves. When the young one is full, the old one is drained and they change
/// places, so that a group always stays a while for the rows that follow it. While hardly any
/// row finds its group there, it stays empty, and the rows pass it by.
class CachedAggregate final : public Aggregation {
public:
    CachedAggregate(const plan::Step& step, TaskContext& task, Operator& next,
                    const AggregateOptions& options)
        : Aggregation(step, task, next, options),
          keys_(step.shape, layout_.is_windowed()),
          young_(make_table()),
          old_(make_table()),
          passing_(make_table()),
          row_count_(std::get<plan::Aggregate>(step.action).row_count) {}

    void push(Changes changes, Arena& arena) override {
        // More would lose their prefetched pages before their turn.
        constexpr size_t batch = 64;
        while (!changes.empty()) {
            const Changes some = changes.first(std::min(changes.size(), batch));
            changes = changes.subspan(some.size());
            push_some(some, arena);
        }
        make_room();
    }

    void flush(Arena& arena) override {
        keys_.shrink();
        changes_to_pass_ = task_.is_caught_up() ? 0 : changes_to_pass_;
        Aggregation::flush(arena);
    }

private:
    void push_some(Changes changes, Arena& arena) {
        const bool is_windowed = layout_.is_windowed();
        int64_t lookups = 0;
        int64_t misses = 0;
        const std::span keys = keys_.of(changes);
        if (mostly_misses_ && !is_passed_by()) {
            old_->prefetch(keys);
            young_->prefetch(keys);
        }
        if (mostly_misses_ && !is_windowed) {
            store_.prefetch(keys);
        }
        for (size_t i = 0; i < changes.size(); ++i) {
            const Change& change = changes[i];
            if (is_windowed && is_closed(change.window_end, change.watermark)) {
                task_.count_late(std::max<uint32_t>(change.combined, 1));
                continue;
            }
            // The rows that were combined on their way met in a cache too.
            lookups += std::max<uint32_t>(change.combined, 1);
            if (is_windowed && change.previous != nullptr) {
                // Its group counts it as one more row.
                count_rows(change.window_end, change.row != nullptr ? -1 : -2);
            }
            if (is_correction(change.window_end, change.watermark)) {
                ++misses;
                correct(change, keys[i], arena);
                continue;
            }
            if (is_passed_by()) {
                ++misses;
                pass(change, keys[i].bytes, arena);
                continue;
            }
            if (Group* group = old_->groups().empty() ? nullptr : old_->look_up(keys[i]);
                group != nullptr && group->rows != 0) {
                old_->apply(*group, change);
                continue;
            }
            Group& group = young_->find(keys[i]);
            if (group.rows == 0) {
                ++misses;
                if (is_windowed) {
                    expect_closing(change.window_end);
                }
                load(*young_, group, change, !holds_back());
            }
            young_->apply(group, change);
        }
        mostly_misses_ = 4 * misses > std::ssize(changes);
        note_changes(changes.size());
        task_.counters().cache_hits += lookups - misses;
        task_.counters().cache_misses += misses;
        emit(arena);
        if (changes_to_pass_ > 0) {
            changes_to_pass_ -= std::ssize(changes);
        } else {
            round_.changes += std::ssize(changes);
            round_.misses += misses;
        }
    }

    void make_room() {
        const size_t half = options_.cache_bytes / 2;
        if (!young_->exceeds(half) && !old_->exceeds(2 * half)) {
            return;
        }
        // A window that is held back is cheapest if it closes in the cache, hit or not.
        const Round round = std::exchange(round_, {});
        const bool is_in_vain =
            !holds_back() && !old_->groups().empty() && 8 * round.misses > 7 * round.changes;
        drain(*old_);
        std::swap(young_, old_);
        if (is_in_vain) {
            constexpr int64_t rounds_between_tries = 64;
            changes_to_pass_ = rounds_between_tries * round.changes;
            drain(*old_);
            young_->shrink();
        }
    }

    std::unique_ptr<GroupTable> make_table() {
        return std::make_unique<GroupTable>(layout_.accumulators());
    }

    bool is_passed_by() const { return changes_to_pass_ > 0 || options_.cache_bytes == 0; }

    void pass(const Change& change, BytesView key, Arena& arena) {
        if (layout_.is_windowed()) {
            expect_closing(change.window_end);
        }
        Group& group = passing_->add(key);
        load(*passing_, group, change, !holds_back());
        passing_->apply(group, change);
        // A cache drops the headers, and so must a row that passes it by chance.
        const bool keeps_headers = options_.cache_bytes == 0;
        const size_t bytes =
            write_back(group, keeps_headers ? change.headers : std::span<const Header>(),
                       !holds_back(), arena);
        passing_->clear();
        // A large state is worth the cache even if few rows share it.
        constexpr size_t most_passing_bytes = kilobyte;
        if (bytes > most_passing_bytes) {
            changes_to_pass_ = 0;
        }
    }

    /// Each is a result of its own, so it passes the cache by.
    void correct(const Change& change, const HashedKey& key, Arena& arena) {
        if (young_->look_up(key) != nullptr || old_->look_up(key) != nullptr) {
            drain();
        }
        Group& group = passing_->add(key.bytes);
        load(*passing_, group, change, true);
        if (group.is_stored && unlist(group.key, change.window_end)) {
            // It came due earlier in this batch.
            results_.push_back(layout_.decode(
                group.key, layout_.stored_value(group.timestamp, group.states()), arena));
        }
        passing_->apply(group, change);
        write_back(group, change.headers, true, arena);
        passing_->clear();
    }

    void load(GroupTable& table, Group& group, const Change& change, bool will_emit) {
        if (layout_.is_windowed() && change.window_start > times_.highest) {
            return;
        }
        if (const auto value = store_.get(layout_.stored_key(group.key))) {
            group.is_stored = true;
            group.timestamp = layout_.load(*value, group.states());
            if (options_.needs_previous && will_emit) {
                Arena& memory = table.memory();
                group.previous =
                    layout_.row(layout_.describe(group.key, memory), group.states(), memory, false);
            }
        }
    }

    /// Returns the size of what it stored.
    size_t write_back(Group& group, std::span<const Header> headers, bool emits, Arena& arena) {
        Change change = layout_.describe(group.key, arena);
        const BytesView value = layout_.stored_value(group.timestamp, group.states());
        // One too large for its changelog fails the query: to skip it would lose all its cached
        // rows.
        store(group.key, value, !group.is_stored);
        if (layout_.is_windowed()) {
            count_rows(change.window_end, group.rows);
        }
        if (!emits) {
            if (!group.is_stored) {
                list_as_open(group.key, change.window_end);
            }
            return value.size();
        }
        change.timestamp = group.timestamp;
        change.headers = headers;
        change.row = layout_.row(change, group.states(), arena);
        if (row_count_ && !layout_.is_windowed() && change.row != nullptr &&
            change.row[layout_.shape().key.size() + *row_count_].as_int() <= 0) {
            store_.erase(group.key);
        }
        if (group.previous != nullptr) {
            change.previous = Value::structure({group.previous, layout_.row_width()})
                                  .copy_to(arena)
                                  .items()
                                  .data();
        }
        results_.push_back(change);
        return value.size();
    }

    Gathered gather_due() override {
        if (corrects_) {
            return Aggregation::gather_due();
        }
        Gathered gathered{.cost = (old_->groups().size() + young_->groups().size()) / 8};
        for (const GroupTable* half : {old_.get(), young_.get()}) {
            for (Group* group : half->groups()) {
                if (group->rows == 0) {
                    continue;
                }
                if (const int64_t end = layout_.end_of(group->key);
                    !is_due(end, times_.watermark)) {
                    gathered.next_end = std::min(gathered.next_end, end);
                } else if (group->is_stored) {
                    write_back(*group, {}, false, draining_);
                    group->vacate(layout_.accumulators());
                } else {
                    due_.push_back({end, group});
                }
            }
        }
        draining_.reset();
        return gathered;
    }

    void drain() override {
        drain(*old_);
        drain(*young_);
        old_->shrink();
        young_->shrink();
        round_ = {};
    }

    void drain(GroupTable& half) {
        constexpr size_t batch = 256;
        for (std::span rest = half.groups(); !rest.empty();) {
            const std::span groups = rest.first(std::min(rest.size(), batch));
            rest = rest.subspan(groups.size());
            if (!layout_.is_windowed()) {
                const std::span keys(draining_.make_array<HashedKey>(groups.size()), groups.size());
                std::ranges::transform(groups, keys.begin(), hashed, &Group::key);
                store_.prefetch(keys);
            }
            for (Group* group : groups) {
                if (group->rows != 0) {
                    write_back(*group, {}, !holds_back(), draining_);
                }
            }
            emit(draining_);
            draining_.reset();
        }
        half.clear();
    }

    GroupKeys keys_;
    std::unique_ptr<GroupTable> young_;
    std::unique_ptr<GroupTable> old_;
    /// Holds the group of a row that passes the cache by.
    std::unique_ptr<GroupTable> passing_;
    std::optional<size_t> row_count_;
    /// In the last batch.
    bool mostly_misses_ = false;
    /// Since the halves last changed places.
    struct Round {
        int64_t changes = 0;
        int64_t misses = 0;
    };
    Round round_;
    int64_t changes_to_pass_ = 0;
    Arena draining_;
};

}  // namespace

std::unique_ptr<Operator> make_aggregate(const plan::Step& step, TaskContext& task, Operator& next,
                                         const AggregateOptions& options) {
    return std::make_unique<CachedAggregate>(step, task, next, options);
}

}  // namespace weir
