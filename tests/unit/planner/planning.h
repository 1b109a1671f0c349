#pragma once

#include <map>
#include <string>
#include <string_view>

#include "parser/parser.h"
#include "planner/planner.h"

namespace weir {

/// Plans statements one after another, as a server would, against topics that exist only here.
class Planning {
public:
    /// Starts with a few streams and tables.
    Planning() {
        run(R"(
            CREATE STREAM sales (shop STRING KEY, item INT, price DOUBLE, note STRING, tags ARRAY<STRING>)
              WITH (KAFKA_TOPIC='sales', VALUE_FORMAT='JSON', PARTITIONS=4, REPLICAS=3);
            CREATE STREAM refunds (shop STRING KEY, item INT, reason STRING)
              WITH (KAFKA_TOPIC='refunds', VALUE_FORMAT='JSON', PARTITIONS=4);
            CREATE TABLE items (id INT PRIMARY KEY, name STRING, maker INT)
              WITH (KAFKA_TOPIC='items', FORMAT='JSON', PARTITIONS=4);
            CREATE TABLE makers (id INT PRIMARY KEY, city STRING)
              WITH (KAFKA_TOPIC='makers', FORMAT='JSON', PARTITIONS=2);
            CREATE TABLE shops (shop STRING PRIMARY KEY, town STRING)
              WITH (KAFKA_TOPIC='shops', FORMAT='JSON', PARTITIONS=4);
        )");
    }

    void set(std::string_view name, std::string_view value) { settings_.set(name, value); }

    /// Gives the last statement's command, which is empty for a SELECT or an INSERT of values.
    Command run(std::string_view sql) {
        Command command;
        for (const ast::Statement& statement : parse_statements(sql)) {
            command = {};
            if (const auto* select = statement.as<ast::Query>()) {
                plan_query(*select, context());
            } else if (const auto* insert = statement.as<ast::InsertValues>()) {
                plan_insertion(*insert, context());
            } else {
                command = plan_command(statement, context());
                catalog_ = command.catalog;
            }
            if (const auto& topic = command.create_topic) {
                topics_[topic->name] = {topic->name, topic->partitions,
                                        topic->replicas.value_or(1)};
            }
        }
        return command;
    }

    TransientQuery query(std::string_view sql) const {
        return plan_query(std::get<ast::Query>(parse_statement(sql).node), context());
    }

    /// The text that a refusal points at, a colon, and its message.
    std::string refusal(std::string_view sql) {
        try {
            run(sql);
        } catch (const SqlError& error) {
            return std::string(sql.substr(error.span().offset, error.span().length)) + ": " +
                   error.what();
        }
        return "accepted";
    }

private:
    PlanContext context() const {
        return {catalog_, settings_, [this](const std::string& name) {
                    const auto found = topics_.find(name);
                    return found == topics_.end() ? std::nullopt : std::optional(found->second);
                }};
    }

    Catalog catalog_;
    Settings settings_;
    std::map<std::string, TopicInfo> topics_;
};

}  // namespace weir
