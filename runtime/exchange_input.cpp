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
    ExchangeInput(const plan::Step& step, Feeds& feeds, const InputRange& range, Upstream upstream)
        : Input(feeds, range),
          shape_(step.shape),
          upstream_(std::move(upstream)),
          watermark_(*upstream_.watermark),
          lane_key_(upstream_.lane ? exchange::record_key(*upstream_.lane) : ""),
          reported_at_(watermark_.lanes().size(), no_time) {}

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
        const size_t first = upstream_.lane.value_or(0);
        for (size_t lane = first; lane < (upstream_.lane ? first + 1 : reported_at_.size());
             ++lane) {
            const LaneMark& mark = watermark_.lanes()[lane];
            if (!mark.at_end || reported_at_[lane] < upstream_.restarted_at) {
                lowest = std::min(lowest.value_or(end_of_time), mark.time);
            }
        }
        return lowest;
    }

    Watermark* watermark() override { return &watermark_; }

private:
    size_t decode(std::span<const Record> records, Arena& arena) override {
        const Record& record = records.front();
        if (upstream_.lane && record.key != lane_key_) {
            return std::ranges::find(records, std::optional<BytesView>(lane_key_), &Record::key) -
                   records.begin();
        }
        written_at_ = record.timestamp;
        // One for each worker, and not for each of its many inputs.
        thread_local std::vector<Change> decoded;
        decoded.clear();
        exchange::read_record(record.value.value_or(""), shape_, arena, decoded, marks_);
        for (const Change& change : decoded) {
            add(change, record.offset);
        }
        if (decoded.empty()) {
            apply_marks();
        }
        return 1;
    }

    void apply_marks() {
        for (const auto& [lane, mark] : marks_) {
            watermark_.report(checked(lane), mark);
            reported_at_[lane] = written_at_;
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
    Upstream upstream_;
    Watermark& watermark_;
    Bytes lane_key_;
    /// When each lane wrote its last mark, and when the decoded record was written.
    std::vector<int64_t> reported_at_;
    int64_t written_at_ = 0;
    exchange::Marks marks_;
};

}  // namespace

std::unique_ptr<Input> make_exchange_input(const plan::Step& step, Feeds& feeds,
                                           const InputRange& range, Upstream upstream) {
    return std::make_unique<ExchangeInput>(step, feeds, range, std::move(upstream));
}

}  // namespace weir
