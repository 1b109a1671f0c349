#pragma once

#include <stop_token>

#include "runtime/board.h"

namespace weir {

/// The committed positions of the query's open or restoring tasks in its source topics. The caller
/// has the board's mutex.
Offsets source_positions(const QueryRun& run);

/// What is done now and then for running queries: it deletes the internal records that they no
/// longer need, shows their positions to lag tools, and notices partitions that they do not read.
class Upkeep {
public:
    explicit Upkeep(Board& board) : board_(board) {}

    /// A failure is logged, and the next run makes up for it.
    void run(const std::stop_token& stop);

private:
    struct Done {
        Offsets published;
        Offsets deleted_before;
        std::string group;
    };

    void forget_ended(const std::map<std::string, std::shared_ptr<QueryRun>>& queries);
    void maintain(QueryRun& run, Done& done);
    void check_partitions(QueryRun& run, const std::vector<TopicInfo>& topics);

    Board& board_;
    std::map<std::string, Done> done_;
    int64_t runs_ = 0;
};

}  // namespace weir
