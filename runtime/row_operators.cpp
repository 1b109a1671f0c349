#include <algorithm>

#include "runtime/expression_list.h"
#include "runtime/operators.h"

namespace weir {
namespace {

class Filter final : public Operator {
public:
    Filter(const plan::Step& step, TaskContext& task, Operator& next)
        : condition_(std::get<plan::Filter>(step.action).condition, task.settings()),
          is_table_(step.shape.is_table),
          task_(task),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        size_t kept = 0;
        for (Change& change : changes) {
            if (!passes(change.row, arena, true)) {
                change.row = nullptr;
            }
            if (!is_table_ || !passes(change.previous, arena, false)) {
                change.previous = nullptr;
            }
            if (change.row != nullptr || change.previous != nullptr) {
                changes[kept++] = change;
            }
        }
        next_.push(changes.first(kept), arena);
    }

private:
    bool passes(const Value* row, Arena& arena, bool is_new) {
        return row != nullptr &&
               evaluate_or_null(condition_, row, arena, is_new ? &task_ : nullptr).as_bool();
    }

    Expression condition_;
    bool is_table_;
    TaskContext& task_;
    Operator& next_;
};

class Project final : public Operator {
public:
    Project(const plan::Step& step, TaskContext& task, Operator& next)
        : columns_(std::get<plan::Project>(step.action).columns, task.settings()),
          task_(task),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        for (Change& change : changes) {
            if (change.row != nullptr) {
                change.row = columns_.evaluate(change.row, arena, &task_);
            }
            if (change.previous != nullptr) {
                change.previous = columns_.evaluate(change.previous, arena, nullptr);
            }
        }
        next_.push(changes, arena);
    }

private:
    ExpressionList columns_;
    TaskContext& task_;
    Operator& next_;
};

class Rekey final : public Operator {
public:
    Rekey(const plan::Rekey& action, size_t old_width, TaskContext& task, Operator& next)
        : key_(action.key, task.settings()), no_key_(old_width), task_(task), next_(next) {
        if (action.from_old_key) {
            from_old_key_.emplace(*action.from_old_key, task.settings());
        }
    }

    void push(Changes changes, Arena& arena) override {
        for (Change& change : changes) {
            if (change.row != nullptr) {
                change.key = key_.evaluate(change.row, arena, &task_);
            } else if (from_old_key_) {
                const Value* old = change.key != nullptr ? change.key : no_key_.data();
                change.key = from_old_key_->evaluate(old, arena, &task_);
            } else {
                change.key = nullptr;
                continue;
            }
            if (key_.size() == 0 || (key_.size() == 1 && change.key[0].is_null())) {
                change.key = nullptr;
            }
        }
        next_.push(changes, arena);
    }

private:
    ExpressionList key_;
    std::optional<ExpressionList> from_old_key_;
    /// A NULL for each column of the old key.
    std::vector<Value> no_key_;
    TaskContext& task_;
    Operator& next_;
};

class Explode final : public Operator {
public:
    Explode(const plan::Step& step, TaskContext& task, Operator& next)
        : calls_(std::get<plan::Explode>(step.action).calls, task.settings()),
          width_(step.inputs.front().shape.row.size()),
          task_(task),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        results_.clear();
        for (const Change& change : changes) {
            if (change.row != nullptr) {
                explode(change, arena);
            }
        }
        next_.push(results_, arena);
    }

private:
    static Row items_of(Value list) { return list.is_null() ? Row() : list.items(); }

    void explode(Change change, Arena& arena) {
        const Value* input = change.row;
        const Row lists(calls_.evaluate(input, arena, &task_), calls_.size());
        size_t rows = 0;
        for (const Value list : lists) {
            rows = std::max(rows, items_of(list).size());
        }
        for (size_t i = 0; i < rows; ++i) {
            auto* row = arena.make_array<Value>(width_ + lists.size());
            Value* next = std::copy_n(input, width_, row);
            for (const Value list : lists) {
                *next++ = i < items_of(list).size() ? list.items()[i] : Value();
            }
            change.row = row;
            results_.push_back(change);
        }
    }

    ExpressionList calls_;
    size_t width_;
    TaskContext& task_;
    Operator& next_;
    std::vector<Change> results_;
};

}  // namespace

std::unique_ptr<Operator> make_filter(const plan::Step& step, TaskContext& task, Operator& next) {
    return std::make_unique<Filter>(step, task, next);
}

std::unique_ptr<Operator> make_project(const plan::Step& step, TaskContext& task, Operator& next) {
    return std::make_unique<Project>(step, task, next);
}

std::unique_ptr<Operator> make_rekey(const plan::Step& step, TaskContext& task, Operator& next) {
    return std::make_unique<Rekey>(std::get<plan::Rekey>(step.action),
                                   step.inputs.front().shape.key.size(), task, next);
}

std::unique_ptr<Operator> make_explode(const plan::Step& step, TaskContext& task, Operator& next) {
    return std::make_unique<Explode>(step, task, next);
}

}  // namespace weir
