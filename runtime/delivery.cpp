#include <utility>

#include "runtime/outputs.h"
#include "runtime/table_rows.h"

namespace weir {
namespace {

class FinalRows final : public Operator {
public:
    FinalRows(const std::string& store, const plan::Shape& shape, TaskContext& task,
              const InputProgress& inputs, Operator& next)
        : shape_(shape),
          store_(task.store(store, StoreKind::Plain)),
          rows_(task, store_, shape),
          inputs_(inputs),
          next_(next) {}

    void push(Changes changes, Arena& /*arena*/) override {
        for (const Change& change : changes) {
            if (change.key != nullptr) {
                rows_.put(change);
            }
        }
    }

    bool work(Arena& arena) override {
        constexpr size_t batch = 1024;
        if (!inputs_.is_finished() || is_done_) {
            return false;
        }
        std::vector<Change> results;
        is_done_ = true;
        store_.scan(Bytes(cursor_), {}, [&](BytesView key, BytesView value) {
            if (results.size() == batch) {
                cursor_ = key;
                is_done_ = false;
                return false;
            }
            results.push_back(TableRows::decode(shape_, key, value, arena));
            return true;
        });
        next_.push(results, arena);
        return !is_done_;
    }

private:
    const plan::Shape& shape_;
    StateStore& store_;
    TableRows rows_;
    const InputProgress& inputs_;
    Operator& next_;
    Bytes cursor_;
    bool is_done_ = false;
};

}  // namespace

std::unique_ptr<Operator> make_final_rows(const std::string& store, const plan::Shape& shape,
                                          TaskContext& task, const InputProgress& inputs,
                                          Operator& next) {
    return std::make_unique<FinalRows>(store, shape, task, inputs, next);
}

Delivery::Delivery(const plan::Step& step, RowSink& sink, QueryCounters& counters)
    : action_(std::get<plan::Deliver>(step.action)),
      is_table_(step.inputs.front().shape.is_table),
      sink_(sink),
      counters_(counters),
      left_(action_.limit.value_or(INT64_MAX)) {}

void Delivery::push(Changes changes, Arena& arena) {
    rows_.clear();
    for (const Change& change : changes) {
        if (std::cmp_equal(rows_.size(), left_)) {
            break;
        }
        if (change.row != nullptr) {
            rows_.push_back({.columns = {change.row, action_.columns.size()}});
        } else if (is_table_ && change.key != nullptr) {
            rows_.push_back({.columns = tombstone(change, arena), .tombstone = true});
        }
    }
    if (!rows_.empty()) {
        left_ -= std::ssize(rows_);
        counters_.records_out += std::ssize(rows_);
        sink_.write(rows_);
    }
}

Row Delivery::tombstone(const Change& change, Arena& arena) const {
    using Kind = plan::Origin::Kind;
    auto* row = arena.make_array<Value>(action_.columns.size());
    for (size_t i = 0; i < action_.tombstone.size(); ++i) {
        if (const auto& origin = action_.tombstone[i]; origin && origin->kind == Kind::Key) {
            row[i] = change.key[origin->index];
        } else if (origin) {
            const bool is_start = origin->kind == Kind::WindowStart;
            row[i] = Value::bigint(is_start ? change.window_start : change.window_end);
        }
    }
    return {row, action_.columns.size()};
}

}  // namespace weir
