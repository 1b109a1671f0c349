#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "runtime/board.h"
#include "runtime/input.h"

namespace weir {

/// Whether the stage rolls up the windows in a topic.
bool rolls_up_topic(const Stage& stage);

/// Whether the query ends in windows that take rows from several partitions. While it catches up,
/// its results run ahead of its watermark, and earlier windows go on changing.
bool writes_out_of_order(const Query& query);

/// For a task of such a query's last stage, after each commit.
void publish_result_time(Board& board, QueryRun& run, Partition task, int64_t time,
                         const Offsets& written);

/// For the other servers: all that this one knows of the times of queries that are rolled up. For
/// this and the next, the caller has the board's mutex.
Bytes save_result_times(const Board& board);
void merge_result_times(Board& board, BytesView saved);

/// Tells a task that reads such a query's topic how far its time may go.
class WriterWatch {
public:
    WriterWatch(Board& board, TopicPartition where) : board_(board), where_(std::move(where)) {}

    /// The writer's time, as of records that `input` has passed. None if no such query writes the
    /// topic.
    std::optional<int64_t> review(const Input& input);

private:
    /// A time that holds for all records from an offset on.
    struct Promise {
        int64_t time = no_time;
        Offset from{};
    };

    std::optional<Promise> ask_writer();

    Board& board_;
    TopicPartition where_;
    std::weak_ptr<QueryRun> writer_;
    /// The writer knows nothing of what was written before it started.
    bool has_seen_end_ = false;
    std::optional<Promise> awaited_;
    int64_t time_ = no_time;
};

}  // namespace weir
