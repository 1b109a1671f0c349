#include <algorithm>

#include "core/text.h"
#include "runtime/exchange_format.h"
#include "runtime/input.h"

namespace weir {
namespace {

/// The watermark moves as changes are taken, not as they are decoded, so that a commit between the
/// two keeps them in step.
class ExchangeInput final : public Input {
public:
    ExchangeInput(const plan::Step& step, TaskContext& task, Feeds& feeds, const InputRange& range,
                  size_t lanes, BytesView saved)
        : Input(feeds, range),
          shape_(step.shape),
          watermark_(lanes, saved, task.settings(), task.clock()) {}

    Changes take(size_t count) override {
        const Changes changes = Input::take(count);
        for (Change& change : changes) {
            if (change.combined == 0) {
                watermark_.observe(checked(change.lane), change.lane_time);
            }
            change.watermark = watermark_.value();
            change.lane = 0;
        }
        if (ready().empty()) {
            apply_marks();
        }
        return changes;
    }

    std::optional<int64_t> awaited_time() const override {
        std::optional<int64_t> lowest;
        for (const LaneMark& mark : watermark_.lanes()) {
            if (!mark.at_end) {
                lowest = std::min(lowest.value_or(end_of_time), mark.time);
            }
        }
        return lowest;
    }

    Watermark* watermark() override { return &watermark_; }

private:
    size_t decode(std::span<const Record> records, Arena& arena) override {
        const Record& record = records.front();
        decoded_.clear();
        exchange::read_record(record.value.value_or(""), shape_, arena, decoded_, marks_);
        for (const Change& change : decoded_) {
            add(change, record.offset);
        }
        if (decoded_.empty()) {
            apply_marks();
        }
        return 1;
    }

    void apply_marks() {
        for (const auto& [lane, mark] : marks_) {
            watermark_.report(checked(lane), mark);
        }
        marks_.clear();
    }

    size_t checked(int32_t lane) const {
        if (static_cast<size_t>(lane) >= watermark_.lanes().size()) {
            throw StorageError(concat("topic ", where().topic, " holds a record from partition ",
                                      lane, ", which its query does not have"));
        }
        return lane;
    }

    const plan::Shape& shape_;
    Watermark watermark_;
    std::vector<Change> decoded_;
    exchange::Marks marks_;
};

}  // namespace

std::unique_ptr<Input> make_exchange_input(const plan::Step& step, TaskContext& task, Feeds& feeds,
                                           const InputRange& range, size_t lanes, BytesView saved) {
    return std::make_unique<ExchangeInput>(step, task, feeds, range, lanes, saved);
}

}  // namespace weir
