#pragma once

#include <functional>

#include "runtime/board.h"

namespace weir {

/// See Engine::sync. `wake_workers` makes them see that a sync is waiting, and `notice_time` is the
/// engine's.
void sync_queries(Board& board, const std::function<void()>& wake_workers,
                  const std::function<void()>& notice_time);

inline constexpr std::string_view sync_route = "await";

/// Waits briefly for this server's tasks, on behalf of another's `sync_queries`.
Bytes answer_sync_request(Board& board, BytesView request,
                          const std::function<void()>& wake_workers);

}  // namespace weir
