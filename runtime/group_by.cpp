#include <algorithm>

#include "core/value_codec.h"
#include "runtime/expression_list.h"
#include "runtime/operators.h"

namespace weir {
namespace {

/// An update of a table becomes one change if its group stays the same, and else two.
class GroupBy final : public Operator {
public:
    GroupBy(const plan::GroupBy& action, const plan::Shape& input, TaskContext& task,
            Operator& next)
        : key_(action.key, input, task),
          arguments_(action.arguments, input, task),
          keeps_nulls_(action.keeps_nulls),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        const bool retracts = std::ranges::any_of(
            changes, [](const Change& change) { return change.previous != nullptr; });
        next_.push(retracts ? group_updates(changes, arena) : group_rows(changes, arena), arena);
    }

private:
    struct Grouped {
        const Value* key = nullptr;
        /// Null if the row is in no group.
        const Value* arguments = nullptr;
    };

    Changes group_rows(Changes changes, Arena& arena) {
        size_t kept = 0;
        for (Change& change : changes) {
            if (const Grouped row = group(change.row, arena, &change); row.arguments != nullptr) {
                change.key = row.key;
                change.row = row.arguments;
                changes[kept++] = change;
            }
        }
        return changes.first(kept);
    }

    Changes group_updates(Changes changes, Arena& arena) {
        results_.clear();
        for (const Change& change : changes) {
            const Grouped old = group(change.previous, arena, nullptr);
            const Grouped row = group(change.row, arena, &change);
            const auto add = [&](const Value* key, const Value* added, const Value* removed) {
                Change& result = results_.emplace_back(change);
                result.key = key;
                result.row = added;
                result.previous = removed;
            };
            const bool stays = old.arguments != nullptr && row.arguments != nullptr &&
                               same_group(old.key, row.key);
            if (old.arguments != nullptr && !stays) {
                add(old.key, nullptr, old.arguments);
            }
            if (row.arguments != nullptr) {
                add(row.key, row.arguments, stays ? old.arguments : nullptr);
            }
        }
        return results_;
    }

    Grouped group(const Value* row, Arena& arena, const Change* blamed) {
        const Value* key = row != nullptr ? key_.evaluate(row, arena, blamed) : nullptr;
        if (key == nullptr ||
            (!keeps_nulls_ && std::ranges::any_of(Row(key, key_.size()), &Value::is_null))) {
            return {};
        }
        return {key, arguments_.evaluate(row, arena, blamed)};
    }

    bool same_group(const Value* left, const Value* right) {
        keys_.clear();
        put_key(keys_, {left, key_.size()});
        const size_t middle = keys_.size();
        put_key(keys_, {right, key_.size()});
        return BytesView(keys_).substr(0, middle) == BytesView(keys_).substr(middle);
    }

    ExpressionList key_;
    ExpressionList arguments_;
    bool keeps_nulls_;
    Operator& next_;
    std::vector<Change> results_;
    Bytes keys_;
};

/// Puts each row into its tumbling or hopping windows, but for those that its lane has passed.
class WindowAssigner final : public Operator {
public:
    WindowAssigner(const plan::Window& window, TaskContext& task, Operator& next)
        : size_(window.size),
          advance_(window.advance),
          grace_(window.grace.value_or(end_of_time)),
          task_(task),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        late_ = 0;
        if (size_ == advance_) {
            tumble(changes, arena);
        } else {
            hop(changes, arena);
        }
        task_.count_late(late_);
    }

    void flush(Arena& /*arena*/) override { results_.shrink_to_fit(); }

private:
    bool enter(Change& change, int64_t start) const {
        change.window_start = start;
        change.window_end = add_time(start, size_);
        return add_time(change.window_end, grace_) > change.lane_time;
    }

    void tumble(Changes changes, Arena& arena) {
        size_t kept = 0;
        for (Change& change : changes) {
            if (!enter(change, change.timestamp - (change.timestamp % size_))) {
                ++late_;
            } else if (&changes[kept++] != &change) {
                changes[kept - 1] = change;
            }
        }
        next_.push(changes.first(kept), arena);
    }

    void hop(Changes changes, Arena& arena) {
        constexpr size_t batch = 1024;
        for (Change& change : changes) {
            const int64_t first = std::max<int64_t>(change.timestamp - size_ + advance_, 0);
            bool entered = false;
            for (int64_t hop = first / advance_; hop <= change.timestamp / advance_; ++hop) {
                if (enter(change, hop * advance_)) {
                    entered = true;
                    results_.push_back(change);
                }
                if (results_.size() == batch) {
                    next_.push(results_, arena);
                    results_.clear();
                }
            }
            late_ += entered ? 0 : 1;
        }
        next_.push(results_, arena);
        results_.clear();
    }

    int64_t size_;
    int64_t advance_;
    int64_t grace_;
    TaskContext& task_;
    Operator& next_;
    std::vector<Change> results_;
    int64_t late_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_group_by(const plan::Step& step, TaskContext& task, Operator& next) {
    return std::make_unique<GroupBy>(std::get<plan::GroupBy>(step.action),
                                     step.inputs.front().shape, task, next);
}

std::unique_ptr<Operator> make_window_assigner(const plan::Window& window, TaskContext& task,
                                               Operator& next) {
    return std::make_unique<WindowAssigner>(window, task, next);
}

}  // namespace weir
