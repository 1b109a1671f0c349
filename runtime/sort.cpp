#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/ordering.h"
#include "runtime/over_functions.h"
#include "runtime/sorted_rows.h"
#include "runtime/time_keeper.h"

namespace weir {
namespace {

using Entry = SortedRows::Entry;

/// Takes all of its input, and then gives its results a batch at a time.
class Sorting : public Operator {
public:
    void push(Changes changes, Arena& arena) final { rows_.add(changes, arena); }

    bool work(Arena& arena) final {
        if (!inputs_.is_finished()) {
            return false;
        }
        if (!std::exchange(is_sorted_, true)) {
            results_ = arrange(rows_.sort());
        }
        constexpr size_t batch = 1024;
        std::vector<Change> changes;
        for (; emitted_ < results_.size() && changes.size() < batch; ++emitted_) {
            const auto& [entry, more] = results_[emitted_];
            changes.push_back(rows_.decode(*entry, {more, added_}, arena));
        }
        if (!changes.empty()) {
            next_.push(changes, arena);
        }
        return emitted_ < results_.size();
    }

protected:
    struct Result {
        const Entry* entry = nullptr;
        /// The columns that it gains.
        const Value* more = nullptr;
    };

    Sorting(const plan::Step& step, const SortedRows::Options& options, TaskContext& task,
            const InputProgress& inputs, Operator& next)
        : rows_(options, step.inputs.front().shape, task),
          added_(step.shape.row.size() - step.inputs.front().shape.row.size()),
          inputs_(inputs),
          next_(next) {}

    virtual std::vector<Result> arrange(std::span<const Entry> sorted) = 0;

    SortedRows rows_;

private:
    size_t added_;
    const InputProgress& inputs_;
    Operator& next_;
    bool is_sorted_ = false;
    std::vector<Result> results_;
    size_t emitted_ = 0;
};

class Sort final : public Sorting {
public:
    Sort(const plan::Step& step, const plan::Sort& action, TaskContext& task,
         const InputProgress& inputs, Operator& next)
        : Sorting(step, {.order = action.order, .limit = action.limit}, task, inputs, next) {}

private:
    std::vector<Result> arrange(std::span<const Entry> sorted) override {
        std::vector<Result> results;
        results.reserve(sorted.size());
        for (const Entry& entry : sorted) {
            results.push_back({&entry});
        }
        return results;
    }
};

class SortedOver final : public Sorting {
public:
    SortedOver(const plan::Step& step, const plan::SortedOver& action, TaskContext& task,
               const InputProgress& inputs, Operator& next)
        : Sorting(step,
                  {action.partition, action.over.order, action.over.limit, action.over.later_wins},
                  task, inputs, next),
          over_(action.over),
          order_(over_.order, step.inputs.front().shape, task),
          functions_(over_, step.inputs.front().shape, task) {}

private:
    std::vector<Result> arrange(std::span<const Entry> sorted) override {
        results_.reserve(sorted.size());
        while (!sorted.empty()) {
            const auto end = std::ranges::find_if(sorted, [&](const Entry& entry) {
                return entry.partition() != sorted.front().partition();
            });
            load({sorted.begin(), end});
            evaluate();
            sorted = {end, sorted.end()};
        }
        std::ranges::sort(results_, {},
                          [&](const Result& result) { return rows_.arrival(*result.entry); });
        return std::move(results_);
    }

    void load(std::span<const Entry> partition) {
        frame_ = FrameRows();
        members_.clear();
        times_.clear();
        for (const Entry& entry : partition) {
            scratch_.reset();
            const Change change = rows_.decode(entry, {}, scratch_);
            if (const Value* arguments = functions_.arguments(change, scratch_)) {
                frame_.insert(0, functions_.encode(arguments));
                members_.push_back(&entry);
                if (over_.is_range && over_.preceding) {
                    times_.push_back(time_of(change));
                }
            }
        }
    }

    /// It rises with the rows, whichever way they are sorted.
    std::optional<int64_t> time_of(const Change& change) {
        Bytes unused;
        const Value* keys = order_.append(unused, change.row, scratch_, nullptr);
        if (keys == nullptr || keys->is_null()) {
            return std::nullopt;
        }
        return over_.order.front().descending ? -1 - keys->as_int() : keys->as_int();
    }

    /// Takes the rows with equal sort keys together, since a RANGE ends with the last of them.
    void evaluate() {
        const Accumulators::Scoped running(functions_.accumulators(), running_);
        OverFunctions::Place place;
        int64_t start = 0;
        for (int64_t first = 0, end = 0; first < frame_.end(); first = end) {
            while (end < frame_.end() && members_[end]->order() == members_[first]->order()) {
                ++end;
            }
            place.rank = first + 1;
            ++place.dense_rank;
            if (!over_.is_range) {
                for (int64_t row = first; row < end; ++row) {
                    start = std::max<int64_t>(row - over_.preceding.value_or(row), 0);
                    finish_rows(running.get(), start, row, row + 1, place);
                }
                continue;
            }
            while (over_.preceding && !is_in_range(start, first, *over_.preceding)) {
                ++start;
            }
            finish_rows(running.get(), start, first, end, place);
        }
    }

    bool is_in_range(int64_t row, int64_t current, int64_t length) const {
        const std::optional<int64_t>& time = times_[row];
        const std::optional<int64_t>& now = times_[current];
        return time && now ? *time >= add_time(*now, -length) : !time && !now;
    }

    /// The rows from `first` to `end` share the frame that reaches from `start` to `end`.
    void finish_rows(char* running, int64_t start, int64_t first, int64_t end,
                     OverFunctions::Place place) {
        const Accumulators::Scoped own(functions_.accumulators(), sliding_);
        char* states = over_.preceding ? own.get() : running;
        if (over_.preceding) {
            functions_.add_again(states, frame_, start, first);
        }
        for (int64_t row = first; row < end; ++row) {
            scratch_.reset();
            functions_.add(states, functions_.decode(frame_.at(row).arguments, scratch_));
        }
        for (place.position = first; place.position < end; ++place.position) {
            scratch_.reset();
            const Entry* entry = members_[place.position];
            const Value* arguments =
                functions_.decode(frame_.at(place.position).arguments, scratch_);
            auto* out = scratch_.make_array<Value>(over_.calls.size());
            if (functions_.results(rows_.decode(*entry, {}, scratch_), arguments, states, frame_,
                                   place, out, scratch_)) {
                const Value kept = Value::structure({out, over_.calls.size()}).copy_to(memory_);
                results_.push_back({entry, kept.items().data()});
                rows_.charge(memory_.used() + frame_.bytes() +
                             (results_.capacity() * sizeof(Result)));
            }
        }
    }

    const plan::OverCalls& over_;
    SortKeys order_;
    OverFunctions functions_;
    std::vector<Result> results_;
    Arena memory_;
    Arena scratch_;
    std::vector<uint64_t> running_;
    std::vector<uint64_t> sliding_;
    // Of the partition in hand.
    FrameRows frame_;
    std::vector<const Entry*> members_;
    std::vector<std::optional<int64_t>> times_;
};

}  // namespace

std::unique_ptr<Operator> make_sorted_over(const plan::Step& step, TaskContext& task,
                                           const InputProgress& inputs, Operator& next) {
    return std::make_unique<SortedOver>(step, std::get<plan::SortedOver>(step.action), task, inputs,
                                        next);
}

std::unique_ptr<Operator> make_sort(const plan::Step& step, TaskContext& task,
                                    const InputProgress& inputs, Operator& next) {
    return std::make_unique<Sort>(step, std::get<plan::Sort>(step.action), task, inputs, next);
}

}  // namespace weir
