#include "server/server.h"

#include <atomic>
#include <set>

#include "broker/open.h"
#include "broker/read_range.h"
#include "broker/settings.h"
#include "core/log.h"
#include "core/memory_budget.h"
#include "core/memory_limit.h"
#include "server/descriptions.h"
#include "server/headless.h"
#include "server/hidden_topics.h"
#include "server/identity.h"
#include "server/inserted_rows.h"
#include "server/metrics_page.h"
#include "server/node.h"
#include "server/peer_routes.h"
#include "server/print_topic.h"
#include "server/processing_log_setup.h"
#include "server/secrets.h"
#include "server/session.h"
#include "server/settings.h"
#include "server/statements.h"
#include "server/stopping_sink.h"
#include "server/termination.h"
#include "server/version.h"
#include "state/open.h"
#include "state/settings.h"

namespace weir {
namespace {

using rest::ErrorCode;
using rest::StatementError;

std::vector<rest::TopicRecord> rest_records(std::span<const Record> records, Partition partition) {
    std::vector<rest::TopicRecord> result;
    result.reserve(records.size());
    for (const Record& record : records) {
        result.push_back(
            {record.key, record.value, record.timestamp, number(partition), number(record.offset)});
        for (const Header& header : record.headers) {
            result.back().headers.push_back({header.key, header.value});
        }
    }
    return result;
}

class LocalServer final : public Server {
public:
    LocalServer(Settings settings, const ServerOptions& options)
        : settings_(std::move(settings)),
          options_(options),
          queries_file_(read_queries_file(settings_)),
          name_(node_name(settings_)),
          url_(advertised_url(settings_, options.listeners)),
          broker_(open_broker(settings_, log_folder(settings_), system_clock())),
          state_(open_state_database(
              state_folder(settings_),
              {.memory_bytes = memory_share(MemoryUse::State),
               .flush_delay_ms = settings_.number(setting::state_flush_interval)})),
          writer_(*broker_, *options.record_clock),
          not_ready_(concat("it is starting, on ", broker_->name(), ".")) {}

    void start() override {
        try {
            auto made = std::make_unique<Node>(settings_, *broker_, *state_, writer_, name_, url_,
                                               stopping_.get_token(), options_.manual_time);
            if (queries_file_) {
                deploy_queries_file(*made, *queries_file_);
            }
            set_up_processing_log(*made);
            made->commands.start_queries();
            if (!url_.empty() && !settings_.text(setting::bootstrap_servers).empty()) {
                made->engine->join();
            }
            node_ = std::move(made);
        } catch (const Error& error) {
            const std::scoped_lock lock(mutex_);
            not_ready_ = error.what();
            throw;
        }
        ready_ = true;
        logging::info("service ", settings_.text(setting::service_id), " runs ",
                      catalog().queries().size(), " queries on ", broker_->name(), ", as node ",
                      name_, ", within ", memory_limit() >> 20U, " MiB of memory");
    }

    void stop() override {
        stopping_.request_stop();
        if (ready_) {
            node_->transients.terminate_all();
        }
    }

    void close() override {
        if (terminated_) {
            ready_ = false;
            erase_service(std::move(node_), erases_topics_);
            logging::info("service ", settings_.text(setting::service_id), " is terminated");
        }
    }

    void terminate(const std::vector<std::string>& topic_patterns,
                   const std::function<void(const rest::Entity&)>& answer) override {
        const auto topics = chosen_sink_topics(node().commands.latest()->catalog, topic_patterns);
        std::vector<rest::Entity> ended;
        execute({.sql = "TERMINATE ALL;"}, ended);
        for (const std::string& topic : topics) {
            broker_->delete_topic(topic);
        }
        const int64_t last_command = node().commands.current()->last_command;
        ask_all(node(), terminate_route);
        terminated_ = true;
        erases_topics_ = true;
        stop();
        answer({"TERMINATE CLUSTER;",
                rest::CommandStatus{"terminate/CLUSTER/execute", "The cluster is terminated.", "",
                                    last_command}});
        options_.on_terminated();
    }

    Catalog catalog() override { return started().commands.current()->catalog; }

    void notice_time() override { node().engine->notice_time(); }

    void execute(const rest::SqlRequest& request, std::vector<rest::Entity>& entities) override {
        const PreparedRequest prepared = prepare(request);
        execute_statements(node(), request.sql, prepared, entities);
    }

    void query(const rest::SqlRequest& request, const rest::OpenSink& open) override {
        const PreparedRequest prepared = prepare(request);
        if (prepared.statements.size() != 1) {
            throw StatementError(ErrorCode::BadStatement,
                                 concat("a request to this route holds one SELECT or PRINT, not ",
                                        prepared.statements.size(), " statements."),
                                 without_secrets(request.sql));
        }
        const PreparedStatement& only = prepared.statements.front();
        try {
            run_query(request, only, [&](const rest::QueryHeader& header) {
                return std::make_shared<StoppingSink>(open(header), stopping_.get_token());
            });
        } catch (const Error&) {
            blame_statement(request.sql, only.origin, only.statement.text);
        }
    }

    bool query_at_once(const rest::SqlRequest& request, const rest::OpenSink& open) override {
        try {
            Node& own = node();
            if (request.after_command && !own.commands.await(*request.after_command, {})) {
                return false;
            }
            return own.lookups.answer(request, own.commands.current(), [&](const auto& columns) {
                return own.transients.open_pull(columns, open);
            });
        } catch (const Error&) {
            return false;  // `query` meets the same fault, and reports it.
        }
    }

    void insert(const rest::SqlRequest& request, std::span<const std::string> rows, bool dry_run,
                size_t& written) override {
        insert_rows(node(), *options_.record_clock, request, rows, dry_run, written);
    }

    std::string metrics() override { return metrics_page(started()); }

    std::vector<rest::HostStatus> cluster_status() override { return describe_cluster(node()); }

    void answer_peer(const net::Request& request,
                     const std::shared_ptr<net::Response>& response) override {
        weir::answer_peer(node(), request, response, [this] {
            terminated_ = true;
            stop();
            options_.on_terminated();
        });
    }

    bool create_topic(const std::string& topic, int32_t partitions) override {
        node().refuse_internal(topic);
        return broker_->create_topic({.name = topic, .partitions = partitions});
    }

    void write_records(const std::string& topic,
                       std::span<const rest::TopicRecord> records) override {
        node().refuse_internal(topic);
        writer_.write(writer_.target(topic), records);
    }

    void read_records(const std::string& topic, const rest::RecordReader& reader) override {
        Offsets positions;
        read_from(topic, positions, reader);
    }

    void read_from(const std::string& topic, Offsets& positions,
                   const rest::RecordReader& reader) override {
        Broker& broker = node().broker;
        const auto partitions = partitions_of(topic, require_topic(broker, topic).partitions);
        const Offsets ends = broker.end_offsets(partitions);
        RangeReader ranges(broker);
        for (const TopicPartition& where : partitions) {
            const auto visit = [&](std::span<const Record> records, Offset next) {
                positions[where] = next;
                return records.empty() || reader(rest_records(records, where.partition));
            };
            const auto from =
                positions.contains(where) ? std::optional(positions[where]) : std::nullopt;
            if (!ranges.read({where, from, ends.at(where)}, visit, stopping_.get_token())) {
                node();  // Throws if it was the server that stopped, rather than the reader.
                return;
            }
        }
    }

    void sync() override {
        // Another server may have started a query that this one is to run a part of.
        node().commands.latest();
        node().engine->sync();
    }

    rest::ServerInfo info() override {
        started();
        const std::string kafka = settings_.text(setting::bootstrap_servers);
        return {version(), settings_.text(setting::service_id), kafka.empty() ? "embedded" : kafka};
    }

    std::vector<rest::HealthCheck> health() override {
        std::string own;
        std::string broker;
        std::string commands;
        std::string queries;
        try {
            commands = started().commands.problem();
            if (queries_file_) {
                queries = failed_queries(started());
            }
        } catch (const Unavailable& error) {
            own = commands = error.what();
        }
        try {
            const std::string topic = command_topic(settings_);
            const TopicPartition where{topic, Partition{0}};
            if (broker_->find_topic(topic)) {
                broker_->end_offsets({&where, 1});
            } else if (commands.empty()) {
                commands = concat("the command topic ", topic, " has been deleted.");
            }
        } catch (const Error& error) {
            broker = error.what();
        }
        std::vector<rest::HealthCheck> checks = {
            {"metastore", own}, {"kafka", broker}, {"commandRunner", commands}};
        if (queries_file_) {
            checks.push_back({"queries", queries});  // Nobody can ask it to SHOW QUERIES.
        }
        return checks;
    }

private:
    /// For a request that reads or changes anything.
    Node& node() {
        if (queries_file_) {
            throw StatementError(ErrorCode::Forbidden,
                                 "this server is headless: it runs the statements of its "
                                 "ksql.queries.file, and accepts no others.");
        }
        return started();
    }

    Node& started() {
        if (stopping_.stop_requested()) {
            throw Unavailable("the server is stopping.");
        }
        if (!ready_) {
            const std::scoped_lock lock(mutex_);
            throw Unavailable(concat("the server is not ready: ", not_ready_));
        }
        return *node_;
    }

    PreparedRequest prepare(const rest::SqlRequest& request) {
        CommandLog& commands = node().commands;
        const std::chrono::milliseconds longest(settings_.number(setting::command_timeout));
        if (request.after_command && !commands.await(*request.after_command, longest)) {
            throw StatementError(
                ErrorCode::CommandTimeout,
                concat("this server has not reached command ", *request.after_command, " within ",
                       longest.count(), " ms."));
        }
        PreparedRequest prepared = prepare_request(request, settings_);
        for (const std::string& warning : prepared.warnings) {
            warn_once(warning);
        }
        return prepared;
    }

    /// Clients send the same properties with every request.
    void warn_once(const std::string& warning) {
        constexpr size_t max_warnings = 200;
        const std::scoped_lock lock(mutex_);
        if (warned_.size() < max_warnings &&
            warned_.insert(std::hash<std::string>()(warning)).second) {
            logging::warn("in a request: ", warning);
        }
    }

    void run_query(const rest::SqlRequest& request, const PreparedStatement& prepared,
                   const rest::OpenSink& open) {
        if (const auto* print = prepared.statement.as<ast::Print>()) {
            print_topic(node(), *print, options_.follows, open);
            return;
        }
        const auto* select = prepared.statement.as<ast::Query>();
        if (select == nullptr) {
            throw SqlError(prepared.statement.span,
                           "this route runs SELECT and PRINT. Send other statements to /ksql.");
        }
        const auto deployment = node().commands.current();
        const TransientQuery query =
            plan_query(*select, {deployment->catalog, prepared.session->settings});
        node().lookups.learn(request, *select, query, deployment);
        node().transients.run(query, prepared,
                              options_.follows ? TransientMode::Follow : TransientMode::CatchUp,
                              open);
    }

    Settings settings_;
    ServerOptions options_;
    /// Present in headless mode.
    std::optional<QueriesFile> queries_file_;
    std::string name_;
    std::string url_;
    std::unique_ptr<Broker> broker_;
    std::unique_ptr<StateDatabase> state_;
    TopicWriter writer_;
    std::stop_source stopping_;
    std::unique_ptr<Node> node_;
    std::atomic<bool> ready_ = false;
    std::atomic<bool> terminated_ = false;
    /// This server was the one that was told to terminate the service.
    std::atomic<bool> erases_topics_ = false;

    std::mutex mutex_;
    std::string not_ready_;
    std::set<size_t> warned_;
};

}  // namespace

std::unique_ptr<Server> open_server(const Settings& settings, const ServerOptions& options) {
    // A malformed pattern is refused now, and not at the first SHOW TOPICS.
    hidden_topic_test(settings);
    set_memory_limit(chosen_memory_limit(settings, available_memory()));
    return std::make_unique<LocalServer>(settings, options);
}

}  // namespace weir
