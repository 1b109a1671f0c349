#include "server/command_log.h"

#include "broker/read_range.h"
#include "core/log.h"
#include "core/value_text.h"
#include "server/settings.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

std::set<int64_t> skipped_offsets(const Settings& settings) {
    std::set<int64_t> offsets;
    const std::string list = settings.text(setting::skipped_commands);
    for (const std::string_view item : split(list, ',')) {
        if (const auto offset = parse_integer(trim(item))) {
            offsets.insert(*offset);
        } else if (!trim(item).empty()) {
            throw Error(concat("the setting ", setting::skipped_commands.info().name,
                               " takes offsets with commas between, not '", list, "'"));
        }
    }
    return offsets;
}

/// The same query, though perhaps replaced or paused. Null if it has ended.
const DeployedQuery* counterpart(const DeployedQuery& query, const Deployment& other) {
    const auto found = other.queries.find(query.spec->id);
    const bool same =
        found != other.queries.end() && found->second.spec->incarnation == query.spec->incarnation;
    return same ? &found->second : nullptr;
}

void reconcile(Engine& engine, const Deployment& before, const Deployment& after) {
    for (const auto& [id, query] : before.queries) {
        if (counterpart(query, after) == nullptr) {
            engine.terminate(id);
        }
    }
    for (const auto& [id, query] : after.queries) {
        const DeployedQuery* old = counterpart(query, before);
        if (old == nullptr || old->spec != query.spec) {
            engine.start(*query.spec, query.paused);
        } else if (old->paused != query.paused) {
            engine.set_paused(id, query.paused);
        }
    }
}

Deployment replay_or_explain(const Deployment& deployment, const CommandRecord& record,
                             const Settings& settings) {
    try {
        return replay(deployment, record, settings);
    } catch (const Error& error) {
        throw Error(concat(error.what(), " The statement is: ", record.statement));
    }
}

}  // namespace

std::string command_topic(const Settings& settings) {
    return internal_prefix(settings) + "-commands";
}

CommandLog::CommandLog(Broker& broker, TopicWriter& writer, Engine& engine,
                       const Settings& settings)
    : broker_(broker),
      writer_(writer),
      engine_(engine),
      settings_(settings),
      where_{command_topic(settings), Partition{0}},
      skipped_(skipped_offsets(settings)) {
    create_topic();
    replay_all();
    follower_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

void CommandLog::start_queries() {
    const std::scoped_lock lock(publishing_);
    reconcile(engine_, {}, *current());
    queries_started_ = true;
    engine_.drop_orphaned_state();
}

void CommandLog::create_topic() {
    if (!broker_.find_topic(where_.topic)) {
        broker_.create_topic(
            {.name = where_.topic,
             .config = {
                 {"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"retention.bytes", "-1"}}});
    } else if (const Offset first = broker_.start_offsets({&where_, 1}).at(where_);
               number(first) > 0) {
        throw StorageError(concat("the command topic ", where_.topic, " has lost its first ",
                                  number(first),
                                  " records. Restore it from a backup, or choose "
                                  "another ksql.service.id and run the statements again."));
    }
}

void CommandLog::replay_all() {
    const Offset last = end();
    Deployment previous;
    Deployment deployment;
    RangeReader(broker_).read({where_, std::nullopt, last}, [&](auto records, Offset) {
        for (const Record& stored : records) {
            if (after(stored.offset) == last) {
                previous = deployment;
            }
            apply(stored, deployment);
        }
        return true;
    });
    // A crash may have come between the last command and its cleaning.
    clean_up_ended(engine_, previous, deployment);
    publish(std::move(deployment), last);
}

void CommandLog::follow(const std::stop_token& stop) {
    try {
        const auto reader = broker_.make_reader([this] { doorbell_.ring(); });
        std::unique_ptr<Cursor> cursor;
        while (!stop.stop_requested()) {
            try {
                cursor = cursor ? std::move(cursor) : reader->open(where_, position_);
                if (const auto batch = cursor->next()) {
                    Deployment deployment = *current();
                    for (const Record& stored : batch->records) {
                        apply(stored, deployment);
                    }
                    publish(std::move(deployment), batch->next);
                } else {
                    doorbell_.wait(stop, 1min);
                }
            } catch (const Unavailable& error) {
                logging::warn("cannot follow the command topic, and will try again: ",
                              error.what());
                cursor.reset();
                doorbell_.wait(stop, 1s);
            }
        }
    } catch (const std::exception& error) {
        const std::scoped_lock lock(mutex_);
        problem_ = concat(
            "this server has stopped following the command topic. Its queries go on, "
            "but it takes no statement that changes anything: ",
            error.what());
        logging::error(problem_);
        changed_.notify_all();
    }
}

void CommandLog::apply(const Record& stored, Deployment& deployment) {
    const int64_t offset = number(stored.offset);
    const bool skipped = skipped_.contains(offset);
    try {
        const CommandRecord record = decode_command(stored.value.value_or(""));
        if (record.base < deployment.last_command) {
            return;
        }
        if (record.base > deployment.last_command) {
            throw Error(concat("it follows a command at offset ", record.base, ", which is gone."));
        }
        deployment = skipped ? pass_over(deployment, record)
                             : replay_or_explain(deployment, record, settings_);
        deployment.last_command = offset;
        const std::scoped_lock lock(mutex_);
        if (record.token == awaited_token_) {
            awaited_offset_ = offset;
        }
    } catch (const Error& error) {
        if (!skipped) {
            throw StorageError(concat("the command at offset ", offset, " of the topic ",
                                      where_.topic, " cannot be applied: ", error.what(),
                                      " To go on without it, add ", offset, " to the setting ",
                                      setting::skipped_commands.info().name, "."));
        }
    }
    if (skipped) {
        logging::warn("passed over the command at offset ", offset, ", as configured");
    }
}

void CommandLog::publish(Deployment next, Offset position) {
    const std::scoped_lock publishing(publishing_);
    if (queries_started_) {
        reconcile(engine_, *current(), next);
    }
    const std::scoped_lock lock(mutex_);
    current_ = std::make_shared<const Deployment>(std::move(next));
    position_ = position;
    changed_.notify_all();
}

std::shared_ptr<const Deployment> CommandLog::current() const {
    const std::scoped_lock lock(mutex_);
    return current_;
}

std::shared_ptr<const Deployment> CommandLog::latest() {
    await_position(end());
    return current();
}

bool CommandLog::await(int64_t offset, std::chrono::milliseconds longest) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, longest,
                      [&] { return number(position_) > offset || !problem_.empty(); });
    return number(position_) > offset;
}

void CommandLog::await_position(Offset position) {
    const auto deadline = std::chrono::steady_clock::now() + 2min;
    while (true) {
        const bool reached = await(number(position) - 1, 2s);
        if (const std::string stopped = problem(); !stopped.empty()) {
            throw StorageError(stopped);
        }
        if (reached) {
            return;
        }
        end();  // Names the broker if it is down.
        if (std::chrono::steady_clock::now() > deadline) {
            throw Unavailable(concat("this server has not caught up with the command topic ",
                                     where_.topic, " in two minutes."));
        }
    }
}

std::optional<int64_t> CommandLog::append(const CommandRecord& record) {
    {
        const std::scoped_lock lock(mutex_);
        awaited_token_ = record.token;
        awaited_offset_.reset();
    }
    if (!target_) {
        target_ = writer_.target(where_.topic);
    }
    const Bytes value = encode_command(record);
    const rest::TopicRecord stored{.value = value, .partition = 0};
    try {
        await_position(writer_.write(*target_, {&stored, 1}).at(where_));
    } catch (const Unavailable& error) {
        throw Unavailable(concat("the statement may or may not take effect: ", error.what()));
    }
    const std::scoped_lock lock(mutex_);
    return awaited_offset_;
}

std::string CommandLog::problem() const {
    const std::scoped_lock lock(mutex_);
    return problem_;
}

Offset CommandLog::end() {
    return broker_.end_offsets({&where_, 1}).at(where_);
}

std::vector<std::string> clean_up_ended(Engine& engine, const Deployment& before,
                                        const Deployment& after) {
    std::vector<std::string> warnings;
    for (const auto& [id, query] : before.queries) {
        try {
            if (!after.queries.contains(id)) {
                engine.clean_up(*query.spec);
            }
        } catch (const Error& error) {
            warnings.push_back(
                concat("The internal topics of ", id, " were not removed: ", error.what()));
            logging::warn(warnings.back());
        }
    }
    return warnings;
}

}  // namespace weir
