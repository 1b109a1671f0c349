#include <algorithm>
#include <utility>
#include <vector>

#include "planner/step_kind.h"
#include "planner/window_grid.h"
#include "runtime/late_rows.h"
#include "runtime/windows.h"

namespace weir {
namespace {

constexpr size_t windows_in_a_batch = 1024;

/// Puts each row into its tumbling or hopping windows, but for those that have closed for it.
class WindowAssigner final : public Operator {
public:
    enum class Gives : uint8_t { Windows, SameWindows, Slices };

    WindowAssigner(const plan::Window& window, Gives gives, LateRows late, Operator& next)
        : size_(window.size),
          advance_(window.advance),
          grace_(window.grace.value_or(end_of_time)),
          gives_(gives),
          is_zoned_(!window.time_zone.empty()),
          grid_(window),
          late_(std::move(late)),
          next_(next) {}

    void push(Changes changes, Arena& arena) override {
        if (gives_ == Gives::SameWindows) {
            keep_open(changes, arena, [](Change& /*change*/) {});
        } else if (size_ != advance_ && gives_ == Gives::Slices && !reaches_end_of_time(changes)) {
            slice(changes, arena);
        } else if (size_ != advance_) {
            hop(changes, arena);
        } else if (is_zoned_) {
            keep_open(changes, arena,
                      [&](Change& change) { enter(change, zoned_windows(change).front()); });
        } else {
            keep_open(changes, arena, [&](Change& change) {
                enter(change, starting_at(change.timestamp - (change.timestamp % size_)));
            });
        }
    }

    bool work(Arena& arena) override {
        late_.work(arena);
        return false;
    }

    void flush(Arena& arena) override {
        late_.flush(arena);
        results_.shrink_to_fit();
    }

private:
    using Bounds = WindowGrid::Bounds;

    static void enter(Change& change, Bounds window) {
        change.window_start = window.start;
        change.window_end = window.end;
    }

    Bounds starting_at(int64_t start) const { return {start, add_time(start, size_)}; }

    bool is_open(const Change& change) const {
        return add_time(change.window_end, grace_) > std::max(change.lane_time, change.watermark);
    }

    const std::vector<Bounds>& zoned_windows(const Change& change) {
        if (change.timestamp < zoned_span_.start || change.timestamp >= zoned_span_.end) {
            zoned_span_ = grid_.find(change.timestamp, zoned_);
        }
        return zoned_;
    }

    template <typename Assign>
    void keep_open(Changes changes, Arena& arena, Assign assign) {
        const auto is_in_time = [&](Change& change) {
            assign(change);
            if (!is_open(change) && late_.is_whole(change)) {
                late_.add(change, arena);
                return false;
            }
            return true;
        };
        next_.push(keep_if(changes, is_in_time), arena);
    }

    /// The end of such a window does not tell its start.
    bool reaches_end_of_time(Changes changes) const {
        return std::ranges::any_of(
            changes, [&](const Change& change) { return change.timestamp >= end_of_time - size_; });
    }

    int64_t first_hop(int64_t timestamp) const {
        return std::max<int64_t>(timestamp - size_ + advance_, 0) / advance_;
    }

    void slice(Changes changes, Arena& arena) {
        // The last window closes last, so the row is late if that one has.
        keep_open(changes, arena, [&](Change& change) {
            const int64_t last = change.timestamp - (change.timestamp % advance_);
            enter(change, starting_at(first_hop(change.timestamp) * advance_));
            while (change.window_start < last && !is_open(change)) {
                enter(change, starting_at(change.window_start + advance_));
            }
            change.window_end = last + size_;
        });
    }

    void hop(Changes changes, Arena& arena) {
        for (Change& change : changes) {
            if (!late_.is_whole(change)) {
                results_.push_back(change);
                continue;
            }
            bool entered = false;
            const auto offer = [&](Bounds window) {
                enter(change, window);
                if (is_open(change)) {
                    entered = true;
                    results_.push_back(change);
                }
                if (results_.size() >= windows_in_a_batch) {
                    next_.push(results_, arena);
                    results_.clear();
                }
            };
            if (is_zoned_) {
                std::ranges::for_each(zoned_windows(change), offer);
            } else {
                for (int64_t hop = first_hop(change.timestamp); hop <= change.timestamp / advance_;
                     ++hop) {
                    offer(starting_at(hop * advance_));
                }
            }
            if (!entered) {
                late_.add(change, arena);
            }
        }
        next_.push(results_, arena);
        results_.clear();
    }

    int64_t size_;
    int64_t advance_;
    int64_t grace_;
    Gives gives_;
    bool is_zoned_;
    WindowGrid grid_;
    /// The windows of the last row, and the times that have the same.
    std::vector<Bounds> zoned_;
    Bounds zoned_span_;
    LateRows late_;
    Operator& next_;
    std::vector<Change> results_;
};

/// Gives each window of a slice a change of its own.
class SliceSpreader final : public Operator {
public:
    SliceSpreader(const plan::Window& window, Operator& next)
        : size_(window.size), advance_(window.advance), next_(next) {}

    void push(Changes changes, Arena& arena) override {
        for (Change& change : changes) {
            for (; change.window_end - change.window_start > size_;
                 change.window_start += advance_) {
                results_.emplace_back(change).window_end = change.window_start + size_;
                if (results_.size() >= windows_in_a_batch) {
                    send(arena);
                }
            }
            results_.push_back(change);
        }
        send(arena);
    }

    void flush(Arena& /*arena*/) override { results_.shrink_to_fit(); }

private:
    void send(Arena& arena) {
        next_.push(results_, arena);
        results_.clear();
    }

    int64_t size_;
    int64_t advance_;
    Operator& next_;
    std::vector<Change> results_;
};

}  // namespace

std::unique_ptr<Operator> make_window_assigner(const plan::GroupBy& group_by, TaskContext& task,
                                               Operator& next, bool makes_slices) {
    if (group_by.defers_windows || group_by.window.kind == plan::WindowKind::Session) {
        return nullptr;
    }
    using Gives = WindowAssigner::Gives;
    const Gives gives = makes_slices ? Gives::Slices : Gives::Windows;
    return std::make_unique<WindowAssigner>(
        group_by.window,
        group_by.input == plan::GroupBy::Input::SameWindows ? Gives::SameWindows : gives,
        LateRows(task), next);
}

std::unique_ptr<Operator> make_deferred_assigner(const plan::Step& aggregate, TaskContext& task,
                                                 const Watermark* watermark, Operator& next) {
    const auto& action = std::get<plan::Aggregate>(aggregate.action);
    if (action.window.kind == plan::WindowKind::Sliding) {
        return make_sliding_assigner(aggregate, task, watermark, next);
    }
    if (action.late_rows && action.window.kind != plan::WindowKind::Session) {
        return std::make_unique<WindowAssigner>(action.window, WindowAssigner::Gives::Windows,
                                                LateRows(aggregate, task), next);
    }
    if (can_be_sliced(action.window) && is<plan::Repartition>(aggregate.inputs.front())) {
        return std::make_unique<SliceSpreader>(action.window, next);
    }
    return nullptr;
}

}  // namespace weir
