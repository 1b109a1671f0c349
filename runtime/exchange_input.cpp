#include <algorithm>

#include "core/text.h"
#include "runtime/exchange_format.h"
#include "runtime/input.h"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Instant = std::chrono::steady_clock::time_point;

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
          first_lane_(upstream_.lane.value_or(0)),
          end_lane_(upstream_.lane ? first_lane_ + 1 : watermark_.lanes().size()),
          news_(watermark_.lanes().size()) {}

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
        for (size_t lane = first_lane_; lane < end_lane_; ++lane) {
            const LaneMark& mark = watermark_.lanes()[lane];
            if (!mark.at_end || news_[lane].written_at < upstream_.restarted_at) {
                lowest = std::min(lowest.value_or(end_of_time), mark.time);
            }
        }
        return lowest;
    }

    std::optional<int64_t> doubted_time() const override {
        return upstream_.lane && news_[first_lane_].is_doubted
                   ? std::optional(watermark_.lanes()[first_lane_].time)
                   : std::nullopt;
    }

    Hearing review_upstream(Instant now) override {
        Hearing hearing = Hearing::Fresh;
        const bool may_be_remote = upstream_.may_be_remote;
        for (size_t lane = first_lane_; lane < end_lane_; ++lane) {
            News& news = news_[lane];
            const bool is_outdated = news.written_at < upstream_.restarted_at;
            const auto silence = may_be_remote ? now - news.heard_at : 0s;
            news.is_doubted = is_outdated || silence > 3s;
            watermark_.doubt(lane, news.is_doubted);
            if (is_outdated) {
                hearing = Hearing::Lacking;
            } else if (upstream_.lane && silence > 1s) {
                hearing = Hearing::Fading;
            }
        }
        return first_lane_ == 0 && watermark_.is_held_by_doubt() ? Hearing::Lacking : hearing;
    }

    Watermark* watermark() override { return &watermark_; }

private:
    /// Of a lane's last mark.
    struct News {
        int64_t written_at = no_time;
        Instant heard_at;
        bool is_doubted = false;
    };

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
            News& news = news_[checked(lane)];
            news = {written_at_, std::chrono::steady_clock::now(),
                    written_at_ < upstream_.restarted_at};
            watermark_.doubt(lane, news.is_doubted);
            watermark_.report(lane, mark);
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
    size_t first_lane_;
    size_t end_lane_;
    std::vector<News> news_;
    /// Of the decoded record.
    int64_t written_at_ = 0;
    exchange::Marks marks_;
};

}  // namespace

std::unique_ptr<Input> make_exchange_input(const plan::Step& step, Feeds& feeds,
                                           const InputRange& range, Upstream upstream) {
    return std::make_unique<ExchangeInput>(step, feeds, range, std::move(upstream));
}

}  // namespace weir
