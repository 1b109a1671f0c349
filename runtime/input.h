#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "planner/plan.h"
#include "runtime/checkpoint.h"
#include "runtime/feeds.h"
#include "runtime/operator.h"
#include "runtime/watermark.h"

namespace weir {

struct InputRange {
    TopicPartition where;
    Position from;
    /// None: it never ends.
    std::optional<Offset> end;
};

/// How well a task knows where the tasks upstream of an input stand.
enum class Hearing : uint8_t {
    Fresh,
    Fading,   ///< a join will soon have to wait for their news
    Lacking,  ///< the task is held up without it
};

/// One partition of one of a task's inputs, decoded a chunk at a time.
class Input {
public:
    virtual ~Input() = default;

    /// Decodes the next chunk if no change is ready. True if it got anywhere. It ends the life of
    /// the changes that were taken.
    bool fill();

    /// Whether `fill` would get anywhere.
    bool has_news() {
        return taken_ == changes_.size() &&
               (!records_.empty() || (!is_finished() && subscription_.has_next()));
    }

    /// Frees a chunk's memory once all its changes are taken, which ends their life.
    void release();

    Changes ready() { return Changes(changes_).subspan(taken_); }
    /// Moves past the first of the ready changes, and returns them. A record that could not be
    /// decoded has its place among those, and is rejected and left out here: in the same commit,
    /// that is, as the position passes it.
    virtual Changes take(size_t count);
    int64_t changes_taken() const { return changes_taken_; }

    Position position() const;
    /// The records that were decoded since the last call.
    int64_t take_record_count() { return std::exchange(record_count_, 0); }
    /// Nothing is ready, and the broker has nothing more.
    bool is_drained() const { return taken_ == changes_.size() && records_.empty() && at_end_; }
    bool is_finished() const { return is_drained() && end_ && next_ >= *end_; }

    /// For a drained input, the lowest timestamp that is still on its way from upstream tasks. None
    /// if they have all reported their end.
    virtual std::optional<int64_t> awaited_time() const { return std::nullopt; }
    /// As `awaited_time`, for the tasks that have reported their end but may have stopped since.
    virtual std::optional<int64_t> doubted_time() const { return std::nullopt; }
    /// Call it before each turn, to tell which upstream tasks are in doubt.
    virtual Hearing review_upstream(std::chrono::steady_clock::time_point /*now*/) {
        return Hearing::Fresh;
    }
    /// Null but for a repartition.
    virtual Watermark* watermark() { return nullptr; }

protected:
    Input(Feeds& feeds, const InputRange& range);

    /// Decodes the first of the records through `add`, and returns how many it used: none if it has
    /// to wait.
    virtual size_t decode(std::span<const Record> records, Arena& arena) = 0;

    /// Called when a batch has arrived, before any of it is decoded.
    virtual void note_arrival() {}

    Change& add(const Change& change, Offset offset) {
        offsets_.push_back(offset);
        return changes_.emplace_back(change);
    }

    void drop_last() {
        offsets_.pop_back();
        changes_.pop_back();
    }

    const TopicPartition& where() const { return subscription_.where(); }

private:
    bool fetch();

    Subscription subscription_;
    std::optional<Offset> end_;
    Position start_;
    std::shared_ptr<const RecordBatch> batch_;
    /// What is left of the batch, and the offset after it.
    std::span<const Record> records_;
    Offset next_;
    bool at_end_ = false;
    std::optional<Arena> arena_;
    std::vector<Change> changes_;
    std::vector<Offset> offsets_;
    size_t taken_ = 0;
    int64_t record_count_ = 0;
    int64_t changes_taken_ = 0;
};

/// For a ReadTopic in the plan `root`.
std::unique_ptr<Input> make_topic_input(const plan::Step& root, const plan::Step& step,
                                        TaskContext& task, Feeds& feeds, const InputRange& range,
                                        int32_t lane);

/// The upstream tasks that one input of a repartition listens to.
struct Upstream {
    /// Shared by all inputs of the task that read this repartition.
    std::shared_ptr<Watermark> watermark;
    /// None: all of them, in the order in which their records arrived.
    std::optional<int32_t> lane;
    /// A lane that reported its end before this time may have a backlog by now.
    const std::atomic<int64_t>& restarted_at;
    /// Some may be on other servers, which can die without a word.
    const std::atomic<bool>& may_be_remote;
};

/// For a Repartition.
std::unique_ptr<Input> make_exchange_input(const plan::Step& step, Feeds& feeds,
                                           const InputRange& range, Upstream upstream);

}  // namespace weir
