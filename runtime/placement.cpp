#include "runtime/placement.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/log.h"
#include "runtime/settings.h"

namespace weir {

Placement::Placement(Board& board, Workers& workers, std::string node)
    : board_(board),
      workers_(workers),
      node_(std::move(node)),
      slot_log_(board.broker, board.slot_topic),
      upkeep_(board),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Placement::~Placement() {
    {
        const std::scoped_lock lock(board_.mutex);
        thread_.request_stop();
        board_.changed.notify_all();
    }
    thread_.join();
    close([](const QueryRun&) { return true; });
    membership_.reset();
}

void Placement::close(const std::function<bool(const QueryRun&)>& is_chosen) {
    for (const auto& worker : workers_) {
        worker->call([&](TaskGroup& tasks) { tasks.close(is_chosen); });
    }
}

void Placement::run(const std::stop_token& stop) {
    constexpr std::chrono::seconds upkeep_period(5);
    auto upkeep_at = SteadyClock::now() + upkeep_period;
    for (wait(upkeep_at, stop); !stop.stop_requested(); wait(upkeep_at, stop)) {
        if (board_.database.has_failed()) {
            close([](const QueryRun& run) { return run.query.has_state(); });
        }
        place(stop);
        if (SteadyClock::now() >= upkeep_at) {
            upkeep_.run(stop);
            upkeep_at = SteadyClock::now() + upkeep_period;
        }
    }
}

void Placement::wait(SteadyClock::time_point until, const std::stop_token& stop) {
    std::unique_lock lock(board_.mutex);
    while (!std::exchange(board_.needs_placing, false) && !stop.stop_requested()) {
        for (const auto& [id, run] : board_.queries) {
            if (run->retry_at > placed_at_) {
                until = std::min(until, run->retry_at);
            }
        }
        if (board_.changed.wait_until(lock, until) == std::cv_status::timeout) {
            break;
        }
    }
    placed_at_ = SteadyClock::now();
}

void Placement::place(const std::stop_token& stop) {
    std::shared_ptr<const Assignment> assignment;
    const std::vector<Missing> missing = find_missing(assignment);
    if (missing.empty()) {
        return;
    }
    const auto fail = [&](const Missing& each, const std::exception& error) {
        if (!stop.stop_requested() && !each.run->is_stopped) {
            board_.fail(*each.run, error.what());
        }
    };
    try {
        if (!membership_) {
            join_group();
            return;
        }
        RangeReader reader(board_.broker);
        prepare(missing, reader, stop);
        for (const Missing& each : missing) {
            try {
                open(each, assignment, reader, stop);
            } catch (const std::exception& error) {
                fail(each, error);
            }
        }
    } catch (const std::exception& error) {
        for (const Missing& each : missing) {
            fail(each, error);
        }
    }
}

void Placement::join_group() {
    const auto slots = static_cast<int32_t>(board_.settings.number(setting::slots));
    TopicSpec topic = internal_topic_spec(board_.slot_topic, slots, board_.settings);
    // Small segments, so that compaction keeps what a new owner must read short.
    topic.config.insert({{"cleanup.policy", "compact"},
                         {"segment.bytes", "4194304"},
                         {"min.cleanable.dirty.ratio", "0.1"}});
    board_.broker.create_topic(topic);
    const auto found = board_.broker.find_topic(topic.name);
    if (!found) {
        throw Unavailable(concat(board_.broker.name(), " does not show the topic ", topic.name));
    }
    board_.slots = found->partitions;
    membership_ = board_.broker.join({.group = topic.name,
                                      .topic = topic.name,
                                      .member = node_,
                                      .on_change = [this](auto& next) { on_assignment(next); }});
}

void Placement::on_assignment(const Assignment& assignment) {
    {
        const std::scoped_lock lock(board_.mutex);
        board_.assignment = nullptr;
    }
    close([](const QueryRun&) { return true; });
    if (!assignment.partitions.empty()) {
        logging::info("this server holds ", assignment.partitions.size(), " of ",
                      board_.slots.load(), " slots");
        const std::scoped_lock lock(board_.mutex);
        board_.assignment = std::make_shared<const Assignment>(assignment);
        board_.needs_placing = true;
        board_.changed.notify_all();
    }
}

std::vector<Placement::Missing> Placement::find_missing(
    std::shared_ptr<const Assignment>& assignment) {
    const std::scoped_lock lock(board_.mutex);
    assignment = board_.assignment;
    std::vector<Missing> missing;
    for (const auto& [id, run] : board_.queries) {
        if (run->is_stopped || run->retry_at > placed_at_) {
            continue;
        }
        Missing each{run};
        for (const auto& [task, status] : run->tasks) {
            if (!status.is_held && (!membership_ || board_.holds(run->query, task))) {
                each.tasks.push_back(task);
            }
        }
        if (!each.tasks.empty()) {
            missing.push_back(std::move(each));
        }
    }
    return missing;
}

void Placement::prepare(const std::vector<Missing>& missing, RangeReader& reader,
                        const std::stop_token& stop) {
    std::set<size_t> workers;
    std::set<Partition> slots;
    for (const Missing& each : missing) {
        for (const TaskId task : each.tasks) {
            workers.insert(worker_of(each.run->query, task));
            slots.insert(board_.slot_of(each.run->query, task));
        }
    }
    for (const size_t index : workers) {
        if (!workers_[index]->has_writer()) {
            WriterOptions options;
            if (board_.is_transactional) {
                options.transactional_id =
                    concat(internal_prefix(board_.settings), "-", node_, "-", index);
            }
            options.transaction_timeout_ms = board_.transaction_timeout.count();
            auto writer = board_.broker.make_writer(options);
            workers_[index]->call([&](TaskGroup& tasks) { tasks.set_writer(std::move(writer)); });
        }
    }
    slot_log_.catch_up(std::vector(slots.begin(), slots.end()), board_.is_transactional, reader,
                       stop);
}

void Placement::open(const Missing& missing, const std::shared_ptr<const Assignment>& assignment,
                     RangeReader& reader, const std::stop_token& stop) {
    QueryRun& run = *missing.run;
    const Query& query = run.query;
    const plan::Step* sink = query.stages().back().output;
    const TopicLimits limits =
        sink != nullptr ? board_.broker.limits(query.topic_of(*sink)) : TopicLimits{};
    const auto is_wanted = [&] {
        return !stop.stop_requested() && !run.is_stopped && board_.assignment == assignment;
    };
    const auto on_progress = [&](size_t records) {
        run.counters.restored_records += static_cast<int64_t>(records);
        const std::scoped_lock lock(board_.mutex);
        return is_wanted();
    };

    for (const TaskId task : missing.tasks) {
        auto restored = std::make_unique<RestoredTask>(
            RestoredTask{.assignment = assignment,
                         .sink_limits = limits,
                         .checkpoint = slot_log_.find(query.task_key(task))});
        if (const std::scoped_lock lock(board_.mutex); is_wanted()) {
            restored->lease = std::make_unique<TaskLease>(board_, missing.run, task);
        } else {
            return;
        }
        for (const StoreInfo& store : query.stores(task.stage)) {
            const auto made = restored->stores.try_emplace(
                store.name, board_.database, board_.clock,
                query.local_store(store.name, task.partition), store.kind,
                TopicPartition{query.changelog_topic(store.name), task.partition},
                restored->checkpoint.stores[store.name]);
            if (!made.first->second.restore({board_.broker, reader, on_progress})) {
                return;
            }
        }
        workers_[worker_of(query, task)]->call(
            [&](TaskGroup& tasks) { tasks.adopt(std::move(restored)); });
    }
}

size_t Placement::worker_of(const Query& query, TaskId task) const {
    const auto all = static_cast<int32_t>(workers_.size());
    const auto wanted = static_cast<int32_t>(query.spec().settings.number(setting::threads));
    const int32_t used = wanted == 0 ? all : std::min(wanted, all);
    // Queries that use few workers start from different ones.
    const int32_t first = query.place({}, all);
    return (first + query.place(task, used)) % all;
}

}  // namespace weir
