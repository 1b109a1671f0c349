#include <algorithm>
#include <vector>

#include "core/value_order.h"
#include "runtime/expression_list.h"
#include "runtime/ordering.h"

namespace weir {
namespace {

class PartitionRows final : public Operator {
public:
    PartitionRows(const plan::Step& step, TaskContext& task, Operator& next)
        : input_(step.inputs.front().shape),
          key_(std::get<plan::PartitionRows>(step.action).key, input_, task),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        results_.clear();
        for (const Change& change : changes) {
            const Value* from =
                input_.is_table ? partition_of(change.previous, arena, nullptr) : nullptr;
            const Value* to = partition_of(change.row, arena, &change);
            const bool stays = from != nullptr && to != nullptr &&
                               std::equal(from, from + key_.size(), to, equal_values);
            if (from != nullptr && !stays) {
                add(change, from).previous = widen(change, change.previous, arena);
            }
            if (to != nullptr) {
                Change& result = add(change, to);
                result.row = widen(change, change.row, arena);
                result.previous = stays ? widen(change, change.previous, arena) : nullptr;
            }
        }
        next_.push(results_, arena);
    }

    void flush(Arena& /*arena*/) override { results_ = std::vector<Change>(); }

private:
    const Value* partition_of(const Value* row, Arena& arena, const Change* blamed) {
        return row != nullptr ? key_.evaluate(row, arena, blamed) : nullptr;
    }

    Change& add(const Change& change, const Value* key) {
        Change& result = results_.emplace_back(change);
        result.key = key;
        result.row = result.previous = nullptr;
        return result;
    }

    const Value* widen(const Change& change, const Value* row, Arena& arena) const {
        constexpr size_t own = plan::PartitionRows::own_columns;
        auto* wide = static_cast<Value*>(arena.allocate((own + input_.row.size()) * sizeof(Value)));
        wide[0] =
            change.key != nullptr ? Value::structure({change.key, input_.key.size()}) : Value();
        wide[1] = Value::integer(input_.is_table ? 0 : source_partition(change));
        std::copy_n(row, input_.row.size(), wide + own);
        return wide;
    }

    const plan::Shape& input_;
    ExpressionList key_;
    Operator& next_;
    std::vector<Change> results_;
};

}  // namespace

std::unique_ptr<Operator> make_partition_rows(const plan::Step& step, TaskContext& task,
                                              Operator& next) {
    return std::make_unique<PartitionRows>(step, task, next);
}

}  // namespace weir
