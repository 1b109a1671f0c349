#include "rest/patience.h"

#include <algorithm>

namespace weir::rest {
namespace {

// Half of the threads, so that slow clients leave the rest to the others.
constexpr int most_held_threads = 64;
constexpr std::chrono::milliseconds when_crowded{500};

}  // namespace

std::optional<std::chrono::milliseconds> Pause::go_on() {
    const auto now = std::chrono::steady_clock::now();
    if (!since_) {
        since_ = now;
        patience_->held_threads += threads_;
    }
    const bool is_crowded = threads_ > 0 && patience_->held_threads > most_held_threads;
    const auto allowed =
        is_crowded ? std::min(when_crowded, patience_->longest) : patience_->longest;
    if (now - *since_ < allowed) {
        return std::nullopt;
    }
    end();
    return allowed;
}

void Pause::end() {
    if (std::exchange(since_, std::nullopt)) {
        patience_->held_threads -= threads_;
    }
}

}  // namespace weir::rest
