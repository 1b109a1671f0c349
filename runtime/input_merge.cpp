#include "runtime/input_merge.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <absl/container/inlined_vector.h>

namespace weir {
namespace {

/// Timestamp, then tables before streams, then the inputs' order.
using Rank = std::tuple<int64_t, bool, size_t>;

constexpr Rank last_rank{end_of_time, true, SIZE_MAX};

bool is_initial_state(const plan::Step& step) {
    const auto* read = std::get_if<plan::ReadTopic>(&step.action);
    return read != nullptr ? read->is_initial_state
                           : step.inputs.size() == 1 && is_initial_state(step.inputs.front());
}

int64_t merge_time_of(const Change& change, const InputMerge::Source& source) {
    return source.goes_by_lane_time ? std::max(change.timestamp, change.lane_time)
                                    : change.timestamp;
}

/// The lowest rank that the source's next change can have.
Rank next_rank(InputMerge::Source& source, size_t index) {
    Input& input = *source.input;
    const bool is_stream = !source.is_table;
    if (source.goes_first) {
        const bool has_more = !input.is_drained() || input.awaited_time();
        return has_more ? Rank{no_time, false, index} : last_rank;
    }
    if (!input.ready().empty()) {
        return {merge_time_of(input.ready().front(), source), is_stream, index};
    }
    if (!input.is_drained()) {
        return {no_time, is_stream, index};
    }
    auto awaited = input.awaited_time();
    awaited = awaited ? awaited : input.doubted_time();
    return awaited ? Rank{*awaited, is_stream, index} : last_rank;
}

int64_t lowest_watermark(std::span<const InputMerge::Source> sources) {
    int64_t lowest = end_of_time;
    for (const InputMerge::Source& source : sources) {
        const Watermark* watermark = source.input->watermark();
        if (watermark != nullptr && !source.step->shape.is_table) {
            lowest = std::min(lowest, watermark->value());
        }
    }
    return lowest;
}

bool contains(const plan::Step& tree, const plan::Step& step) {
    return &tree == &step || std::ranges::any_of(tree.inputs, [&](const plan::Step& input) {
        return contains(input, step);
    });
}

}  // namespace

Input& InputMerge::add(const plan::Step& step, std::unique_ptr<Input> input, size_t lane) {
    is_ordered_ = is_ordered_ || (!sources_.empty() && sources_.front().step != &step);
    sources_.push_back({.step = &step,
                        .input = std::move(input),
                        .lane = lane,
                        .goes_first = is_initial_state(step)});
    return *sources_.back().input;
}

bool InputMerge::fill() {
    bool moved = false;
    for (const Source& source : sources_) {
        moved = source.input->fill() || moved;
    }
    return moved;
}

std::optional<size_t> InputMerge::next_source() {
    Rank first = last_rank;
    for (size_t i = 0; i < sources_.size(); ++i) {
        if (is_ordered_ || !sources_[i].input->ready().empty()) {
            first = std::min(first, next_rank(sources_[i], i));
        }
    }
    const size_t index = std::get<2>(first);
    is_waiting_ = is_ordered_ && (first == last_rank || sources_[index].input->is_drained());
    const bool is_ready = first != last_rank && !sources_[index].input->ready().empty();
    return is_ready ? std::optional(index) : std::nullopt;
}

int64_t InputMerge::changes_taken() const {
    int64_t taken = 0;
    for (const Source& source : sources_) {
        taken += source.input->changes_taken();
    }
    return taken;
}

bool InputMerge::pump(Arena& arena, const Turn& turn) {
    bool moved = fill();
    if (is_ordered_) {
        return pump_in_order(arena, turn) || moved;
    }
    for (size_t left = sources_.size(); left > 0 && turn.takes_input(); --left) {
        const Source& source = sources_[next_];
        next_ = (next_ + 1) % sources_.size();
        if (const size_t count = source.input->ready().size(); count != 0) {
            source.entry->push(source.input->take(std::min(count, most_pushed_)), arena);
            arena.reset();
            moved = true;
        }
    }
    return moved;
}

bool InputMerge::pump_in_order(Arena& arena, const Turn& turn) {
    constexpr size_t most_gathered = 256;
    // Lanes take turns row by row, so the changes for one operator are gathered first.
    Operator* entry = nullptr;
    const auto push_gathered = [&] {
        if (!gathered_.empty()) {
            entry->push(gathered_, arena);
            arena.reset();
            gathered_.clear();
        }
    };
    gathered_.clear();
    // Taking from one source changes no other's rank.
    absl::InlinedVector<Rank, 16> ranks(sources_.size());
    for (size_t i = 0; i < sources_.size(); ++i) {
        ranks[i] = next_rank(sources_[i], i);
    }
    size_t taken = 0;
    for (bool goes_on = true; goes_on;) {
        Rank first = last_rank;
        Rank second = last_rank;
        for (const Rank& rank : ranks) {
            second = std::min(second, std::max(first, rank));
            first = std::min(first, rank);
        }
        const size_t index = std::get<2>(first);
        is_waiting_ = first == last_rank || sources_[index].input->is_drained();
        if (is_waiting_ || sources_[index].input->ready().empty()) {
            break;
        }
        Source& source = sources_[index];
        if (!gathered_.empty() && (source.entry != entry || gathered_.size() >= most_gathered)) {
            push_gathered();
            if (!turn.takes_input()) {
                break;
            }
        }
        had_rows_ = true;
        entry = source.entry;
        Changes ready = source.input->ready();
        ready = ready.first(std::min(ready.size(), most_pushed_ - taken));
        const auto end = std::ranges::find_if(ready, [&](const Change& change) {
            return !source.goes_first &&
                   Rank{merge_time_of(change, source), std::get<1>(first), index} > second;
        });
        const auto count = static_cast<size_t>(end - ready.begin());
        const Changes changes = source.input->take(count);
        gathered_.insert(gathered_.end(), changes.begin(), changes.end());
        taken += count;
        goes_on = count < ready.size();
        ranks[index] = next_rank(source, index);
    }
    push_gathered();
    return taken != 0;
}

bool InputMerge::has_news() {
    return std::ranges::any_of(sources_,
                               [](const Source& source) { return source.input->has_news(); });
}

void InputMerge::release() {
    gathered_.shrink_to_fit();
    for (const Source& source : sources_) {
        source.input->release();
    }
}

bool InputMerge::review_upstream(std::chrono::steady_clock::time_point now) {
    Hearing worst = Hearing::Fresh;
    bool has_rows = std::exchange(had_rows_, false);
    for (const Source& source : sources_) {
        worst = std::max(worst, source.input->review_upstream(now));
        has_rows = has_rows || !source.input->ready().empty();
    }
    return worst == Hearing::Lacking || (worst == Hearing::Fading && has_rows);
}

bool InputMerge::is_behind() const {
    return !is_waiting_ && !std::ranges::all_of(sources_, [](const Source& source) {
        return source.input->is_drained();
    });
}

bool InputMerge::is_at_end(size_t lane) const {
    return std::ranges::all_of(sources_, [&](const Source& source) {
        return source.lane != lane || (source.input->is_drained() && !source.input->awaited_time());
    });
}

bool InputMerge::is_finished() const {
    return std::ranges::all_of(sources_,
                               [](const Source& source) { return source.input->is_finished(); });
}

int64_t InputMerge::upstream_watermark() const {
    return lowest_watermark(sources_);
}

class InputMerge::Part final : public InputProgress {
public:
    Part(const InputMerge& whole, std::span<const Source> sources)
        : whole_(whole), sources_(sources) {}

    size_t lanes() const override {
        return std::ranges::max_element(sources_, {}, &Source::lane)->lane + 1;
    }
    bool is_at_end(size_t lane) const override { return whole_.is_at_end(lane); }
    bool is_finished() const override { return whole_.is_finished(); }
    int64_t upstream_watermark() const override { return lowest_watermark(sources_); }
    std::unique_ptr<InputProgress> below(const plan::Step& step) const override {
        return whole_.below(step);
    }

private:
    const InputMerge& whole_;
    std::span<const Source> sources_;
};

std::unique_ptr<InputProgress> InputMerge::below(const plan::Step& step) const {
    // They were added in the order of the plan's leaves, so they stand together.
    const auto is_below = [&](const Source& source) { return contains(step, *source.step); };
    const auto first = std::ranges::find_if(sources_, is_below);
    const std::span part(first, std::find_if_not(first, sources_.end(), is_below));
    return part.empty() ? nullptr : std::make_unique<Part>(*this, part);
}

}  // namespace weir
