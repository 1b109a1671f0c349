#include <algorithm>

#include "core/value_codec.h"
#include "runtime/expression_list.h"
#include "runtime/operators.h"

namespace weir {
namespace {

/// An update of a table becomes one change if its group stays the same, and else two.
class GroupBy final : public Operator {
public:
    GroupBy(const plan::GroupBy& action, TaskContext& task, Operator& next)
        : key_(action.key, task.settings()),
          arguments_(action.arguments, task.settings()),
          task_(task),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        const bool retracts = std::ranges::any_of(
            changes, [](const Change& change) { return change.previous != nullptr; });
        next_.push(retracts ? group_updates(changes, arena) : group_rows(changes, arena), arena);
    }

private:
    Changes group_rows(Changes changes, Arena& arena) {
        size_t kept = 0;
        for (Change& change : changes) {
            change.key = group_of(change.row, arena, &task_);
            if (change.key != nullptr) {
                change.row = arguments_.evaluate(change.row, arena, &task_);
                changes[kept++] = change;
            }
        }
        return changes.first(kept);
    }

    Changes group_updates(Changes changes, Arena& arena) {
        results_.clear();
        for (const Change& change : changes) {
            Change removal = change;
            removal.key = group_of(change.previous, arena, nullptr);
            removal.row = nullptr;
            Change addition = change;
            addition.key = group_of(change.row, arena, &task_);
            addition.previous = nullptr;
            if (removal.key != nullptr) {
                removal.previous = arguments_.evaluate(change.previous, arena, nullptr);
                if (addition.key != nullptr && same_group(removal.key, addition.key)) {
                    addition.previous = removal.previous;
                } else {
                    results_.push_back(removal);
                }
            }
            if (addition.key != nullptr) {
                addition.row = arguments_.evaluate(change.row, arena, &task_);
                results_.push_back(addition);
            }
        }
        return results_;
    }

    const Value* group_of(const Value* row, Arena& arena, TaskContext* task) {
        if (row == nullptr) {
            return nullptr;
        }
        const Row key(key_.evaluate(row, arena, task), key_.size());
        return std::ranges::any_of(key, &Value::is_null) ? nullptr : key.data();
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
    TaskContext& task_;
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
    return std::make_unique<GroupBy>(std::get<plan::GroupBy>(step.action), task, next);
}

std::unique_ptr<Operator> make_window_assigner(const plan::Window& window, TaskContext& task,
                                               Operator& next) {
    return std::make_unique<WindowAssigner>(window, task, next);
}

}  // namespace weir
