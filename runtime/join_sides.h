#pragma once

#include <algorithm>
#include <vector>

#include "planner/plan.h"
#include "runtime/operator.h"

namespace weir {

enum class Side : uint8_t { Left, Right };

constexpr Side opposite(Side side) {
    return side == Side::Left ? Side::Right : Side::Left;
}

/// Whether a row of this side is in the result even if nothing matches it.
constexpr bool is_preserved(plan::JoinKind kind, Side side) {
    return kind == plan::JoinKind::Full ||
           kind == (side == Side::Left ? plan::JoinKind::Left : plan::JoinKind::Right);
}

/// Whether a key can equal another. One of a single column that is NULL comes as no key.
inline bool is_matchable(const Value* key, size_t width) {
    return key != nullptr && (width == 1 || std::ranges::none_of(Row(key, width), &Value::is_null));
}

/// Makes a join's rows: the left columns, the right ones, and then NULLs up to the step's width.
class JoinedRows {
public:
    JoinedRows(size_t left_width, size_t right_width, size_t width)
        : left_width_(left_width), right_width_(right_width), width_(width) {}
    explicit JoinedRows(const plan::Step& step)
        : JoinedRows(step.inputs.front().shape.row.size(), step.inputs.back().shape.row.size(),
                     step.shape.row.size()) {}

    /// `own` is the row of `side`. A row that is null gives NULLs.
    Value* make(Side side, const Value* own, const Value* other, Arena& arena) const {
        auto* row = arena.make_array<Value>(width_);
        if (const Value* left = side == Side::Left ? own : other) {
            std::copy_n(left, left_width_, row);
        }
        if (const Value* right = side == Side::Left ? other : own) {
            std::copy_n(right, right_width_, row + left_width_);
        }
        return row;
    }

private:
    size_t left_width_;
    size_t right_width_;
    size_t width_;
};

/// The results of an operator that can make many from one change. They go on in batches, in memory
/// of their own, so that a large fan-out does not fill the input's arena.
class FanOut {
public:
    /// The size of those batches, and of the part of a fan-out that is done in one go.
    static constexpr size_t step = 1024;
    /// What rows that are no results may take up before their memory is freed.
    static constexpr size_t most_bytes = size_t{1} << 20U;

    explicit FanOut(Operator& next) : next_(next) {}

    /// For the next result's values. `add`, `skip` and `send` may reset it.
    Arena& arena() { return arena_; }

    void add(const Change& result) {
        results_.push_back(result);
        if (results_.size() == step) {
            send();
        }
    }

    /// Call it in place of `add` for a row that was made in the arena and is no result.
    void skip() {
        if (arena_.used() > most_bytes) {
            send();
        }
    }

    /// Call it before the input's arena is reset.
    void send() {
        if (!results_.empty()) {
            next_.push(results_, arena_);
            // Thousands of idle tasks must not each keep room for a batch.
            results_ = std::vector<Change>();
        }
        arena_.reset();
    }

private:
    Operator& next_;
    Arena arena_;
    std::vector<Change> results_;
};

}  // namespace weir
