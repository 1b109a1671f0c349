#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/value.h"

namespace weir {

struct ResultRow {
    Row columns;
    /// The key in `columns` was deleted from a table.
    bool tombstone = false;
};

enum class QueryEnd : uint8_t { Complete, LimitReached, Terminated, Failed };

/// Where a push or pull query's rows go. One thread calls it at a time, often a worker's, so no
/// call may block.
class RowSink {
public:
    virtual ~RowSink() = default;

    /// The rows are valid during the call only.
    virtual void write(std::span<const ResultRow> rows) = 0;

    /// False while the client is behind. The query then stops reading, and the sink calls `wake`
    /// once, from any thread, when it has room again or is closed.
    virtual bool has_room(const std::function<void()>& wake) = 0;

    /// The client has gone, so the query may end.
    virtual bool is_closed() const = 0;

    /// The last call. `message` gives the cause of a failure.
    virtual void finish(QueryEnd end, const std::string& message) = 0;
};

}  // namespace weir
