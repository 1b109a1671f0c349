#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/input.h"
#include "runtime/time_keeper.h"

namespace weir {

/// All the inputs of a task, and the order in which it takes their changes: where several steps
/// meet, the lowest timestamp first, and a table's on a tie. An input that may still bring an
/// earlier one is waited for.
class InputMerge final : public InputProgress {
public:
    struct Source {
        const plan::Step* step = nullptr;
        std::unique_ptr<Input> input;
        size_t lane = 0;
        Operator* entry = nullptr;
        /// A change that is out of order in its lane ranks with the latest before it there, though
        /// that went to another task. So no wait for the lane can end too early.
        bool goes_by_lane_time = false;
        bool is_table = false;
        /// A processor's initial state comes before all else, whatever its timestamps.
        bool goes_first = false;
    };

    explicit InputMerge(size_t lanes) : lanes_(lanes) {}

    Input& add(const plan::Step& step, std::unique_ptr<Input> input, size_t lane);
    /// Merges by time even the partitions of one step.
    void keep_order() { is_ordered_ = true; }
    std::span<Source> sources() { return sources_; }

    /// Pushes about one chunk from each input, while the turn takes any. False if it got nowhere.
    bool pump(Arena& arena, const Turn& turn);
    /// Call it before each turn. True if the tasks upstream should say again where they stand.
    bool review_upstream(std::chrono::steady_clock::time_point now);

    /// Whether `pump` would find anything that the last call did not. Throws as it does.
    bool has_news();
    /// Frees the memory of the changes that were taken, which ends their life.
    void release();
    /// For a task that makes many changes of each: `pump` pushes no more than these at once.
    void limit_push(size_t changes) { most_pushed_ = changes; }

    /// The parts of `pump`, for a caller that takes the changes itself. The first is false if it
    /// got nowhere. The second gives the source whose change has its turn, if one is ready.
    bool fill();
    std::optional<size_t> next_source();
    int64_t changes_taken() const;

    /// The broker holds records that the task could take now.
    bool is_behind() const;

    void set_writer_time(std::optional<int64_t> time) { writer_time_ = time; }
    std::optional<int64_t> writer_time() const override { return writer_time_; }

    size_t lanes() const override { return lanes_; }
    bool is_at_end(size_t lane) const override;
    bool is_finished() const override;
    int64_t upstream_watermark() const override;
    std::unique_ptr<InputProgress> below(const plan::Step& step) const override;

private:
    class Part;

    bool pump_in_order(Arena& arena, const Turn& turn);

    size_t lanes_;
    std::vector<Source> sources_;
    std::vector<Change> gathered_;
    /// The source that goes next, where their order does not matter.
    size_t next_ = 0;
    size_t most_pushed_ = SIZE_MAX;
    std::optional<int64_t> writer_time_;
    bool is_ordered_ = false;
    bool is_waiting_ = false;
    bool had_rows_ = false;
};

}  // namespace weir
