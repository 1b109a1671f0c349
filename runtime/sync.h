#pragma once

#include <functional>

#include "runtime/board.h"

namespace weir {

/// See Engine::sync. `wake_workers` makes them see that a sync is waiting.
void sync_queries(Board& board, const std::function<void()>& wake_workers);

}  // namespace weir
