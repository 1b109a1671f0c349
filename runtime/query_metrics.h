#pragma once

#include <future>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/board.h"

namespace weir {

/// Writes the persistent queries' counters, and what only the board, the broker and the state know
/// of them. Any thread may call it.
class QueryMetrics {
public:
    explicit QueryMetrics(Board& board) : board_(board) {}

    void write(MetricsPage& page);

private:
    /// Empty if the broker does not answer soon: that is when people most need the other metrics.
    Offsets find_ends(const Offsets& positions);

    Board& board_;
    std::mutex mutex_;
    /// A question to the broker that an earlier scrape gave up on.
    std::future<Offsets> asking_;
};

}  // namespace weir
