#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "runtime/board.h"
#include "runtime/dead_letters.h"
#include "runtime/halt_search.h"
#include "runtime/logged_store.h"
#include "runtime/outputs.h"
#include "runtime/task.h"
#include "runtime/writer_watch.h"

namespace weir {

/// What waits for a commit. See `CachedStore`.
struct DirtyBytes {
    size_t all = 0;
    size_t rewritten = 0;

    size_t added() const { return all - std::min(all, rewritten); }
};

/// A task with its state, before a worker takes it.
struct RestoredTask {
    // First, so that the task counts as held until its stores are closed.
    std::unique_ptr<TaskLease> lease;
    /// The slots' owner when its checkpoint was read.
    std::shared_ptr<const Assignment> assignment;
    OutputLimits limits;
    Checkpoint checkpoint;
    std::map<std::string, LoggedStore> stores;
};

/// Keeps a restored task alive for longer than the operators that use it.
struct RestoredTaskOwner {
    std::unique_ptr<RestoredTask> restored_;
};

/// One stage of a persistent query on one partition. A commit calls `flush` on all its tasks, then
/// `write_output`, `release_output`, `write_checkpoint`, and after the broker's commit `collect`
/// and `finish_commit`.
class PersistentTask final : private RestoredTaskOwner, public Task {
public:
    /// Checkpoints go to `writer`, and all else through `results`. `outbox` is null unless the
    /// stage writes a repartition.
    PersistentTask(std::unique_ptr<RestoredTask> restored, Board& board, Feeds& feeds,
                   Writer& writer, std::shared_ptr<QueryWriter> results,
                   std::shared_ptr<Outbox> outbox);
    ~PersistentTask() override;

    QueryRun& run() const { return restored_->lease->run(); }
    Partition slot() const { return slot_.partition; }
    const Assignment& assignment() const { return *restored_->assignment; }
    DirtyBytes dirty_bytes();

    /// As `step`, unless the query is paused.
    bool advance(Arena& arena);
    /// It has committed all that it had, so only new input or the clock can give it work.
    bool is_resting() const { return is_resting_; }
    /// For a task at rest. Much cheaper than `advance`.
    bool has_news();
    /// It let another task go first, and nothing will wake its worker when that has.
    bool is_held_back() const { return is_held_back_ && !run().is_paused; }

    /// A row failed under ON_ERROR='FAIL'. The task must be closed, and must not commit.
    bool is_spoiled() const { return results_->is_spoiled(); }

    /// A flush of one of the query's tasks is under way, so none of them can commit.
    bool sits_out() const { return results_->has_slow_flush(); }
    bool owes_commit() const { return results_->owes_commit(); }

    /// If that takes more than a turn, `advance` goes on with it.
    void flush(Arena& arena);
    void write_output(Arena& arena);
    void release_output() { results_->release(); }
    void write_checkpoint();
    void collect(const Offsets& written, std::vector<StoreCommit>& commits);
    void finish_commit();

    StateStore& store(const std::string& name, StoreKind kind) override;
    Bytes& note(const std::string& name) override { return restored_->checkpoint.notes[name]; }
    std::unique_ptr<Operator> open_late_topic(const plan::Topic& topic,
                                              const plan::Shape& shape) override;
    void reject(const BadRow& bad) override;
    bool drops_bad_rows() const override { return dead_letters_ || halt_search_; }

private:
    bool pump(Arena& arena) override;
    bool try_flush(Arena& arena);
    void send_dead_letters();
    void add_input(const plan::Step& step, Feeds& feeds);
    bool step_in_pace(Arena& arena);
    void review_upstream();
    /// Whether snapshots have all that it has committed.
    bool is_readable();
    bool lets_state_wait();
    void publish();
    void report_recovery();

    Board& board_;
    const Query& query_;
    TaskId id_;
    TopicPartition slot_;
    Writer& writer_;
    std::shared_ptr<QueryWriter> results_;
    /// At most one of these, by ON_ERROR.
    std::optional<DeadLetters> dead_letters_;
    std::optional<HaltSearch> halt_search_;
    std::shared_ptr<Operator> output_;
    Outbox* outbox_;
    Pacer* pacer_;
    std::optional<WriterWatch> writer_watch_;
    bool is_held_back_ = false;
    bool is_resting_ = false;
    bool is_flushing_ = false;
    /// It has had no turn since its last flush.
    bool is_flushed_ = false;
    /// Where the checkpoint keeps the position of each of the inputs.
    std::vector<Position*> positions_;
    /// Those of the query's restarts after which it has told the next stage where it stands.
    int64_t restarts_ = 0;
    SteadyClock::time_point may_ask_at_;
    std::vector<LoggedStore*> changed_stores_;
    /// When snapshots last had all its commits.
    SteadyClock::time_point readable_at_ = SteadyClock::now();
    int64_t calls_to_store_ = 0;
    bool is_settled_ = false;
    bool has_moved_ = false;
    bool has_recovered_ = false;
};

}  // namespace weir
