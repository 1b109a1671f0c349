#include "server/descriptions.h"

#include <algorithm>

#include "core/text.h"
#include "runtime/query.h"

namespace weir {
namespace {

std::string window_name(plan::WindowKind kind) {
    switch (kind) {
        case plan::WindowKind::Tumbling:
            return "TUMBLING";
        case plan::WindowKind::Hopping:
            return "HOPPING";
        case plan::WindowKind::Session:
            return "SESSION";
        default:
            return "";
    }
}

std::vector<rest::Column> rest_columns(const std::vector<SourceColumn>& columns) {
    std::vector<rest::Column> result;
    for (const SourceColumn& column : columns) {
        rest::Column& shown = result.emplace_back(rest::Column{column.name, column.type});
        if (column.role != ColumnRole::Value) {
            shown.role =
                column.role == ColumnRole::Key ? rest::ColumnRole::Key : rest::ColumnRole::Header;
        }
        if (column.role == ColumnRole::Header) {
            shown.header_key = column.header;
        }
    }
    return result;
}

rest::QueryDescription describe_plan(const Catalog& catalog, const PersistentQuery& query) {
    rest::QueryDescription result{.statement = query.statement, .sources = query.sources};
    result.plan = explain(*query.root);
    if (const Source* sink = catalog.find_source(query.sink)) {
        result.columns = rest_columns(sink->columns);
        result.window_type = window_name(sink->topic.window.kind);
        if (query.kind != PersistentQuery::Kind::SourceTable) {
            result.sinks = {sink->name};
            result.sink_topics = {sink->topic.name};
        }
    }
    return result;
}

rest::QueryDescription describe_plan(const TransientQuery& query, const std::string& statement) {
    rest::QueryDescription result{
        .statement = statement, .is_push = true, .sources = query.sources};
    result.columns = result_columns(query);
    result.window_type = window_name(query.root->shape.window);
    result.plan = explain(*query.root);
    return result;
}

void add_status(const Node& node, rest::QueryDescription& result, const QueryStatus& status,
                bool paused) {
    const bool failed = status.state == QueryState::Failed;
    result.state = failed ? "ERROR" : "RUNNING";
    if (paused) {
        result.state = "PAUSED";
    }
    result.error = status.error;
    const QueryMonitor::Trend trend = node.monitor.trend(result.id, status);
    result.counters = {status.records_in,  status.records_out,     status.late_rows,
                       status.bad_records, status.last_bad_record, trend.records_per_second,
                       trend.last_error};
}

std::vector<rest::PartitionProgress> progress(Broker& broker, Offsets positions,
                                              const Offsets& start) {
    positions.insert(start.begin(), start.end());
    // A query whose input was deleted is the one that people most need to see described.
    std::map<std::string, int32_t> counts;
    std::vector<TopicPartition> partitions;
    for (const auto& [where, position] : positions) {
        if (!counts.contains(where.topic)) {
            counts[where.topic] = broker.find_topic(where.topic).value_or(TopicInfo()).partitions;
        }
        if (number(where.partition) < counts[where.topic]) {
            partitions.push_back(where);
        }
    }
    if (partitions.empty()) {
        return {};
    }
    const Offsets starts = broker.start_offsets(partitions);
    const Offsets ends = broker.end_offsets(partitions);
    std::vector<rest::PartitionProgress> result;
    result.reserve(partitions.size());
    for (const TopicPartition& where : partitions) {
        result.push_back({where.topic, number(where.partition), number(starts.at(where)),
                          number(ends.at(where)), number(positions.at(where))});
    }
    return result;
}

rest::QueryDescription explain_statement(const ast::Statement& statement,
                                         const PlanContext& context) {
    if (const auto* query = statement.as<ast::Query>()) {
        return describe_plan(plan_query(*query, context), statement.text);
    }
    if (statement.as<ast::CreateAsSelect>() == nullptr &&
        statement.as<ast::InsertSelect>() == nullptr) {
        throw SqlError(statement.span, "EXPLAIN takes a query's id, or a statement with a SELECT.");
    }
    const Command command = plan_command(statement, context);
    if (!command.start) {
        throw SqlError(statement.span, concat("this would start no query: ", command.message));
    }
    return describe_plan(command.catalog, *command.start);
}

}  // namespace

rest::SourceDescription describe_source(Node& node, const Deployment& deployment,
                                        const Source& source, Detail detail) {
    rest::SourceDescription result{.name = source.name,
                                   .is_table = source.is_table,
                                   .topic = source.topic.name,
                                   .key_format = source.topic.key.name,
                                   .value_format = source.topic.value.name,
                                   .window_type = window_name(source.topic.window.kind)};
    if (detail == Detail::Brief) {
        return result;
    }
    result.columns = rest_columns(source.columns);
    result.timestamp_column = source.timestamp_column;
    result.statement = source.statement;
    for (const PersistentQuery* query : deployment.catalog.readers_of(source.name)) {
        result.read_queries.push_back(describe_query(node, deployment, *query, detail));
        if (query->kind == PersistentQuery::Kind::CreateAs) {
            result.dependents.push_back(query->sink);
        }
    }
    for (const PersistentQuery* query : deployment.catalog.writers_of(source.name)) {
        result.write_queries.push_back(describe_query(node, deployment, *query, detail));
    }
    if (detail == Detail::Extended) {
        const TopicInfo topic = node.broker.find_topic(source.topic.name).value_or(TopicInfo());
        result.partitions = topic.partitions;
        result.replicas = topic.replicas;
    }
    return result;
}

rest::QueryDescription describe_query(Node& node, const Deployment& deployment,
                                      const PersistentQuery& query, Detail detail) {
    const DeployedQuery& deployed = deployment.queries.at(query.id);
    const QueryStatus status = node.engine->status(query.id).value_or(QueryStatus());
    rest::QueryDescription result = describe_plan(deployment.catalog, query);
    result.id = query.id;
    result.overridden_properties = deployed.overrides;
    add_status(node, result, status, deployed.paused);
    if (detail == Detail::Extended) {
        result.progress = progress(node.broker, status.positions, deployed.spec->start);
    }
    return result;
}

rest::QueryDescription describe_query(Node& node, const TransientQueries::Running& query) {
    rest::QueryDescription result = describe_plan(query.plan, query.statement);
    result.id = query.id;
    result.overridden_properties = {query.overrides.given().begin(), query.overrides.given().end()};
    add_status(node, result, node.engine->status(query.id).value_or(QueryStatus()), false);
    return result;
}

rest::QueryDescription explain_query(Node& node, const Deployment& deployment,
                                     const ast::Explain& explained, const PlanContext& context) {
    if (!explained.query_id) {
        return explain_statement(*explained.statement, context);
    }
    for (const auto& query : node.transients.push_queries()) {
        if (equals_ignoring_case(query.id, explained.query_id->text)) {
            return describe_query(node, query);
        }
    }
    return describe_query(node, deployment, resolve_query(deployment.catalog, *explained.query_id),
                          Detail::Extended);
}

rest::HostStatus describe_host(Node& node) {
    rest::HostStatus host{.time = system_clock().now()};
    const auto deployment = node.commands.current();
    for (const auto& [id, deployed] : deployment->queries) {
        const QueryStatus status = node.engine->status(id).value_or(QueryStatus());
        rest::HostStatus::Query& shown = host.queries.emplace_back();
        shown.id = id;
        shown.partitions = progress(node.broker, status.positions, {});
        const Query query(*deployed.spec);
        for (size_t stage = 0; stage < query.stages().size(); ++stage) {
            for (const StoreInfo& store : query.stores(stage)) {
                shown.stores.push_back(store.name);
            }
        }
    }
    return host;
}

std::vector<rest::Column> result_columns(const TransientQuery& query) {
    std::vector<rest::Column> columns;
    for (const Field& field : std::get<plan::Deliver>(query.root->action).columns) {
        const bool is_key = query.is_key.at(columns.size());
        columns.push_back(
            {field.name, field.type, is_key ? rest::ColumnRole::Key : rest::ColumnRole::Value});
    }
    return columns;
}

}  // namespace weir
