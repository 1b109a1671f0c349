#include "runtime/upkeep.h"

#include <algorithm>
#include <utility>

#include "core/log.h"

namespace weir {
namespace {

template <typename Input>
Offsets positions_in(const QueryRun& run) {
    Offsets positions;
    for (const auto& [task, status] : run.tasks) {
        const auto& checkpoint = status.committed ? status.committed : status.restoring_to;
        for (const plan::Step* input : run.query.stages()[task.stage].inputs) {
            if (!checkpoint || !std::holds_alternative<Input>(input->action) ||
                !checkpoint->positions.contains(name_of(*input))) {
                continue;
            }
            const Offset offset = checkpoint->positions.at(name_of(*input)).offset;
            Offset& lowest =
                positions.try_emplace({run.query.topic_of(*input), task.partition}, offset)
                    .first->second;
            lowest = std::min(lowest, offset);
        }
    }
    return positions;
}

Offsets unneeded_records(const QueryRun& run) {
    Offsets before = positions_in<plan::Repartition>(run);
    for (const auto& [task, status] : run.tasks) {
        for (const StoreInfo& store : run.query.stores(task.stage)) {
            if (status.committed) {
                before[{run.query.changelog_topic(store.name), task.partition}] =
                    status.committed->stores.at(store.name).needed_from;
            }
        }
    }
    std::erase_if(before, [](const auto& entry) { return entry.second == Offset{}; });
    return before;
}

}  // namespace

Offsets source_positions(const QueryRun& run) {
    return positions_in<plan::ReadTopic>(run);
}

void remove_from_broker(Board& board, const Query& query) {
    for (const TopicSpec& topic : query.internal_topics()) {
        board.broker.delete_topic(topic.name);
    }
    board.broker.delete_group(query.lag_group());
    if (const auto slots = board.broker.find_topic(board.slot_topic)) {
        const auto writer = board.broker.make_writer({});
        for (const TaskId task : query.tasks()) {
            const std::string key = query.task_key(task);
            const Record tombstone{.key = key, .timestamp = board.clock.now()};
            writer->write({slots->name, Partition{query.place(task, slots->partitions - 1)}},
                          {&tombstone, 1});
        }
        writer->commit(nullptr, {});
    }
}

void Upkeep::run(const std::stop_token& stop) {
    std::unique_lock lock(board_.mutex);
    const auto queries = board_.queries;
    lock.unlock();
    std::erase_if(done_, [&](const auto& entry) { return !queries.contains(entry.first); });
    constexpr int64_t runs_between_checks = 6;
    const bool checks = ++runs_ % runs_between_checks == 0 && !queries.empty();
    try {
        const auto topics = checks ? board_.broker.list_topics() : std::vector<TopicInfo>();
        for (const auto& [id, run] : queries) {
            check_partitions(*run, topics);
            const std::scoped_lock busy(run->upkeep);
            if (!stop.stop_requested() && !run->is_stopped) {
                maintain(*run, done_[id]);
            }
        }
        clean_up_ended();
    } catch (const std::exception& error) {
        logging::warn("the upkeep of internal topics and lag groups failed: ", error.what());
    }
}

void Upkeep::note_ended(std::shared_ptr<QueryRun> run) {
    // By then every server that is alive has stopped the query too.
    constexpr std::chrono::seconds delay(4);
    const std::scoped_lock lock(board_.mutex);
    if (board_.nodes.size() > 1) {
        ended_.emplace_back(SteadyClock::now() + delay, std::move(run));
    }
}

void Upkeep::clean_up_ended() {
    std::unique_lock lock(board_.mutex);
    while (!ended_.empty() && ended_.front().first <= SteadyClock::now()) {
        const std::shared_ptr<QueryRun> run = std::move(ended_.front().second);
        ended_.pop_front();
        lock.unlock();
        remove_from_broker(board_, run->query);
        lock.lock();
    }
}

void Upkeep::maintain(QueryRun& run, Done& done) {
    std::unique_lock lock(board_.mutex);
    const Done next{source_positions(run), unneeded_records(run)};
    lock.unlock();
    const Done last = std::exchange(done, next);
    if (next.deleted_before != last.deleted_before && !next.deleted_before.empty()) {
        board_.broker.delete_records(next.deleted_before);
    }
    if (next.published != last.published && !next.published.empty()) {
        board_.broker.publish_offsets(run.query.lag_group(), next.published);
    }
}

void Upkeep::check_partitions(QueryRun& run, const std::vector<TopicInfo>& topics) {
    for (const Stage& stage : run.query.stages()) {
        for (const plan::Step* input : stage.inputs) {
            const auto topic =
                std::ranges::find(topics, run.query.topic_of(*input), &TopicInfo::name);
            if (topic != topics.end() && topic->partitions > partitions_of(*input)) {
                const std::string warning =
                    concat("topic ", topic->name, " now has ", topic->partitions,
                           " partitions, and the query reads only the ", partitions_of(*input),
                           " that it was created with. Create the query again to read them all.");
                logging::error("query ", run.query.spec().id, ": ", warning);
                const std::scoped_lock lock(board_.mutex);
                run.warning = warning;
            }
        }
    }
}

}  // namespace weir
