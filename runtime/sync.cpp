#include "runtime/sync.h"

#include <algorithm>
#include <set>

#include "core/text.h"

namespace weir {
namespace {

using Runs = std::vector<std::shared_ptr<QueryRun>>;

bool feeds(const Query& writer, const Query& reader) {
    const plan::Step* sink = writer.stages().back().output;
    return sink != nullptr && std::ranges::any_of(reader.stages(), [&](const Stage& stage) {
               return std::ranges::any_of(stage.inputs, [&](const plan::Step* input) {
                   return reader.topic_of(*input) == writer.topic_of(*sink);
               });
           });
}

void add_upstream_first(const std::shared_ptr<QueryRun>& run, const Runs& all,
                        std::set<const QueryRun*>& seen, Runs& ordered) {
    if (!seen.insert(run.get()).second) {
        return;
    }
    for (const auto& other : all) {
        if (feeds(other->query, run->query)) {
            add_upstream_first(other, all, seen, ordered);
        }
    }
    ordered.push_back(run);
}

bool has_reached(const QueryRun& run, size_t stage, const Offsets& ends) {
    return std::ranges::all_of(run.tasks, [&](const auto& task) {
        const TaskId id = task.first;
        const TaskStatus& status = task.second;
        const auto is_read = [&](const plan::Step* input) {
            const auto end = ends.find({run.query.topic_of(*input), id.partition});
            return end == ends.end() || number(id.partition) >= partitions_of(*input) ||
                   status.committed->positions.at(name_of(*input)).offset >= end->second;
        };
        return id.stage != stage ||
               (status.committed && status.is_settled &&
                std::ranges::all_of(run.query.stages()[stage].inputs, is_read));
    });
}

void await_stage(Board& board, QueryRun& run, size_t stage, int64_t earlier_failures) {
    constexpr std::chrono::seconds patience(60);
    std::vector<TopicPartition> inputs;
    for (const plan::Step* input : run.query.stages()[stage].inputs) {
        for (int32_t partition = 0; partition < partitions_of(*input); ++partition) {
            inputs.push_back({run.query.topic_of(*input), Partition{partition}});
        }
    }
    const std::string name = "query " + run.query.spec().id;
    Offsets ends;
    try {
        ends = board.broker.end_offsets(inputs);
    } catch (const Error& error) {
        if (run.is_stopped) {
            return;
        }
        throw Unavailable(concat(name, " is blocked: ", error.what()));
    }

    const auto progress = [&] {
        return run.counters.records_in + run.counters.records_out + run.counters.restored_records;
    };
    const auto is_over = [&] {
        return run.is_stopped || run.is_paused || has_reached(run, stage, ends);
    };
    const auto has_failed = [&] { return run.failures > earlier_failures && !run.error.empty(); };
    std::unique_lock lock(board.mutex);
    // Long enough for a wait to end if its cause has just gone.
    constexpr std::chrono::seconds turn(5);
    std::chrono::seconds stalled(0);
    for (int64_t last = progress();
         !board.changed.wait_for(lock, turn, [&] { return is_over() || has_failed(); });
         last = progress()) {
        stalled = progress() == last ? stalled + turn : std::chrono::seconds(0);
        if (const std::string cause = run.counters.wait_cause();
            !cause.empty() && stalled >= turn) {
            throw Unavailable(concat(name, " is blocked: it is ", cause));
        }
        if (stalled >= patience) {
            throw Unavailable(concat(name, " is blocked: it has made no progress for ",
                                     patience.count(), " seconds. ", run.error));
        }
    }
    if (!is_over()) {
        throw Unavailable(concat(name, " has failed: ", run.error));
    }
}

class Hurry {
public:
    explicit Hurry(Board& board) : board_(board) { ++board_.syncs; }
    ~Hurry() { --board_.syncs; }
    Hurry(const Hurry&) = delete;
    Hurry& operator=(const Hurry&) = delete;

private:
    Board& board_;
};

}  // namespace

void sync_queries(Board& board, const std::function<void()>& wake_workers) {
    const Hurry hurry(board);
    wake_workers();

    // A query that failed earlier gets one more try at once, and only a new failure counts.
    Runs all;
    std::map<const QueryRun*, int64_t> failures;
    {
        const std::scoped_lock lock(board.mutex);
        for (const auto& [id, run] : board.queries) {
            all.push_back(run);
            failures[run.get()] = run->failures;
            board.needs_placing = board.needs_placing || !run->error.empty();
            run->retry_at = {};
        }
        board.changed.notify_all();
    }
    Runs ordered;
    std::set<const QueryRun*> seen;
    for (const auto& run : all) {
        add_upstream_first(run, all, seen, ordered);
    }
    for (const auto& run : ordered) {
        for (size_t stage = 0; stage < run->query.stages().size() && !run->is_paused; ++stage) {
            await_stage(board, *run, stage, failures.at(run.get()));
        }
    }
}

}  // namespace weir
