#include "runtime/sync.h"

#include <algorithm>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "core/text.h"
#include "runtime/peers.h"
#include "runtime/writer_watch.h"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Runs = std::vector<std::shared_ptr<QueryRun>>;

bool feeds(const Query& writer, const Query& reader) {
    const std::vector<std::string> written = writer.written_topics();
    return std::ranges::any_of(reader.stages(), [&](const Stage& stage) {
        return std::ranges::any_of(stage.inputs, [&](const plan::Step* input) {
            return std::ranges::count(written, reader.topic_of(*input)) != 0;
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

/// What one server is asked about its tasks of a stage.
struct Question {
    size_t stage = 0;
    std::vector<Partition> partitions;
    Offsets ends;
    /// From that server's last answer about this query, if it has given one.
    std::optional<int64_t> earlier_failures;
};

struct Answer {
    bool has_reached = false;
    bool has_failed = false;
    int64_t earlier_failures = 0;
    /// It changes while the query gets anywhere on that server.
    int64_t progress = 0;
    /// What outside the query it is waiting for, if anything.
    std::string wait_cause;
    std::string error;
};

bool has_reached(const QueryRun& run, const Question& question,
                 std::shared_ptr<const Checkpoint> TaskStatus::* commit) {
    return std::ranges::all_of(question.partitions, [&](Partition partition) {
        const TaskStatus& status = run.tasks.at({question.stage, partition});
        const auto is_read = [&](const plan::Step* input) {
            const auto end = question.ends.find({run.query.topic_of(*input), partition});
            return end == question.ends.end() || number(partition) >= partitions_of(*input) ||
                   (status.*commit)->positions.at(name_of(*input)).offset >= end->second;
        };
        return status.*commit && status.is_settled &&
               std::ranges::all_of(run.query.stages()[question.stage].inputs, is_read);
    });
}

Answer await_here(Board& board, QueryRun& run, const Question& question) {
    std::unique_lock lock(board.mutex);
    Answer answer{.earlier_failures = question.earlier_failures.value_or(run.failures)};
    if (!question.earlier_failures && !run.error.empty()) {
        // A query that failed earlier gets one more try at once, and only a new failure counts.
        run.retry_at = {};
        board.needs_placing = true;
        board.changed.notify_all();
    }
    const auto assignment = board.assignment;
    board.changed.wait_for(lock, 500ms, [&] {
        const bool is_halted = !board.describe_halts(run).empty();
        answer.has_reached = !is_halted && has_reached(run, question, &TaskStatus::readable);
        if (!answer.has_reached && has_reached(run, question, &TaskStatus::committed)) {
            ++run.calls_to_store;
        }
        answer.has_failed =
            is_halted || (run.failures > answer.earlier_failures && !run.error.empty());
        return answer.has_reached || answer.has_failed || run.is_stopped || run.is_paused ||
               board.assignment != assignment;
    });
    answer.progress =
        run.counters.records_in + run.counters.records_out + run.counters.restored_records;
    answer.error = run.error.empty() ? board.describe_halts(run) : run.error;
    lock.unlock();
    answer.wait_cause = run.counters.wait_cause();
    return answer;
}

/// A server that cannot be asked may be about to lose its tasks, so that is no failure.
std::optional<Answer> await_there(Board& board, const std::string& url, const Query& query,
                                  const Question& question, std::string& trouble) {
    Bytes out;
    put_sized(out, query.spec().id);
    put_varint(out, query.spec().incarnation);
    put_varint(out, question.stage);
    put_signed(out, question.earlier_failures.value_or(-1));
    put_varint(out, question.partitions.size());
    for (const Partition partition : question.partitions) {
        put_varint(out, number(partition));
    }
    for (const auto& [where, end] : question.ends) {
        put_sized(out, where.topic);
        put_varint(out, number(where.partition));
        put_signed(out, number(end));
    }
    try {
        const Bytes reply = board.peers->ask(url, sync_route, std::move(out), 3s);
        ByteReader in(reply);
        return Answer{in.byte() != 0,     in.byte() != 0,          in.signed_varint(),
                      in.signed_varint(), std::string(in.sized()), std::string(in.rest())};
    } catch (const Unavailable& error) {
        trouble = error.what();
        std::this_thread::sleep_for(50ms);
        return std::nullopt;
    }
}

/// Waits for one query's stages, wherever their tasks are.
class QuerySync {
public:
    QuerySync(Board& board, QueryRun& run)
        : board_(board), run_(run), name_("query " + run.query.spec().id) {}

    void await_stage(size_t stage) {
        constexpr std::chrono::seconds patience(60);
        Question question{.stage = stage, .ends = input_ends(stage)};
        std::set<Partition> left;
        for (int32_t i = 0; i < run_.query.stages()[stage].partitions; ++i) {
            left.insert(Partition{i});
        }
        moved_at_ = SteadyClock::now();
        while (!left.empty() && !run_.is_stopped && !run_.is_paused) {
            if (SteadyClock::now() - moved_at_ > patience) {
                throw Unavailable(concat(name_, " is blocked: it has made no progress for ",
                                         patience.count(), " seconds. ", trouble_));
            }
            for (auto& [owner, partitions] : by_owner(stage, left)) {
                question.partitions = std::move(partitions);
                if (ask(owner, question)) {
                    std::ranges::for_each(question.partitions, [&](auto one) { left.erase(one); });
                }
            }
        }
    }

private:
    Offsets input_ends(size_t stage) const {
        std::vector<TopicPartition> inputs;
        for (const plan::Step* input : run_.query.stages()[stage].inputs) {
            for (int32_t partition = 0; partition < partitions_of(*input); ++partition) {
                inputs.push_back({run_.query.topic_of(*input), Partition{partition}});
            }
        }
        try {
            return board_.broker.end_offsets(inputs);
        } catch (const Error& error) {
            if (run_.is_stopped) {
                return {};
            }
            throw Unavailable(concat(name_, " is blocked: ", error.what()));
        }
    }

    std::map<std::string, std::vector<Partition>> by_owner(size_t stage,
                                                           const std::set<Partition>& partitions) {
        std::map<std::string, std::vector<Partition>> owned;
        const std::scoped_lock lock(board_.mutex);
        for (const Partition partition : partitions) {
            owned[board_.owner_of(run_.query, {stage, partition})].push_back(partition);
        }
        return owned;
    }

    /// True if the owner's tasks have come far enough.
    bool ask(const std::string& owner, Question& question) {
        std::optional<Answer>& last = answers_[owner];
        question.earlier_failures = last ? std::optional(last->earlier_failures) : std::nullopt;
        std::unique_lock lock(board_.mutex);
        const std::string url = board_.url_of(owner);
        lock.unlock();
        const auto answer = owner == board_.node
                                ? await_here(board_, run_, question)
                                : await_there(board_, url, run_.query, question, trouble_);
        if (!answer) {
            return false;
        }
        if (answer->has_failed && !answer->has_reached && !run_.is_stopped && !run_.is_paused) {
            throw Unavailable(concat(name_, " has failed", owner == board_.node ? "" : " at " + url,
                                     ": ", answer->error));
        }
        if (answer->has_reached || !last || last->progress != answer->progress) {
            moved_at_ = SteadyClock::now();
        }
        // Long enough for a wait to end if its cause has just gone.
        if (!answer->wait_cause.empty() && SteadyClock::now() - moved_at_ >= 5s) {
            throw Unavailable(concat(name_, " is blocked: it is ", answer->wait_cause));
        }
        trouble_ = answer->error;
        last = answer;
        return answer->has_reached;
    }

    Board& board_;
    QueryRun& run_;
    std::string name_;
    std::map<std::string, std::optional<Answer>> answers_;
    SteadyClock::time_point moved_at_;
    std::string trouble_;
};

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

void sync_queries(Board& board, const std::function<void()>& wake_workers,
                  const std::function<void()>& notice_time) {
    const Hurry hurry(board);
    wake_workers();

    Runs all;
    {
        const std::scoped_lock lock(board.mutex);
        for (const auto& [id, run] : board.queries) {
            all.push_back(run);
        }
    }
    Runs ordered;
    std::set<const QueryRun*> seen;
    for (const auto& run : all) {
        add_upstream_first(run, all, seen, ordered);
    }
    for (const auto& run : ordered) {
        board.processing_log.flush();
        QuerySync sync(board, *run);
        for (size_t stage = 0; stage < run->query.stages().size() && !run->is_paused; ++stage) {
            sync.await_stage(stage);
            if (rolls_up_topic(run->query.stages()[stage])) {
                // Its time follows that of the query before it, which can move without a record.
                notice_time();
            }
        }
    }
    board.processing_log.flush();
}

Bytes answer_sync_request(Board& board, BytesView request,
                          const std::function<void()>& wake_workers) {
    ByteReader in(request);
    const std::string id(in.sized());
    const std::shared_ptr<QueryRun> run = board.require(id, in.varint());
    Question question{.stage = in.varint()};
    if (const int64_t failures = in.signed_varint(); failures >= 0) {
        question.earlier_failures = failures;
    }
    for (uint64_t left = in.varint(); left > 0; --left) {
        question.partitions.push_back(run->query.checked_partition(question.stage, in.varint()));
    }
    while (!in.empty()) {
        TopicPartition where{std::string(in.sized()), Partition{static_cast<int32_t>(in.varint())}};
        question.ends.emplace(std::move(where), Offset{in.signed_varint()});
    }

    const Hurry hurry(board);
    wake_workers();
    const Answer answer = await_here(board, *run, question);
    Bytes out = {static_cast<char>(answer.has_reached), static_cast<char>(answer.has_failed)};
    put_signed(out, answer.earlier_failures);
    put_signed(out, answer.progress);
    put_sized(out, answer.wait_cause);
    return out + answer.error;
}

}  // namespace weir
