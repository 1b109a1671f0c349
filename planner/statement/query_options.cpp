#include "planner/statement/query_options.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/text.h"
#include "core/value_text.h"
#include "parser/parser.h"
#include "planner/statement/cascade.h"
#include "planner/step_kind.h"

namespace weir::planning {
namespace {

bool keeps_expiring_keys(const plan::Step& step) {
    if (is<plan::Aggregate, plan::TopN>(step)) {
        return step.shape.window == plan::WindowKind::None;
    }
    return is<plan::StoreTable, plan::StreamJoin, plan::LookupJoin, plan::TableJoin,
              plan::IndexJoin, plan::ForeignKeyJoin, plan::Distinct, plan::RunningOver>(step);
}

/// Gives whether anything expires in the step or below it.
bool spread(plan::Step& step, int64_t ttl, Span span) {
    step.state_ttl = ttl;
    bool expires_below = false;
    for (plan::Step& input : step.inputs) {
        expires_below = spread(input, ttl, span) || expires_below;
    }
    if (expires_below && is<plan::GroupBy>(step) && step.inputs.front().shape.is_table) {
        throw SqlError(span,
                       "STATE_TTL does not go with an aggregate of a table: a row that has expired "
                       "could not be taken back, and would count twice when its key returns.");
    }
    return expires_below || keeps_expiring_keys(step);
}

std::optional<int64_t> state_ttl(const WithClause& with) {
    const std::optional<int64_t> ttl = with.duration("STATE_TTL");
    if (ttl == 0) {
        throw SqlError(with.span("STATE_TTL"), "STATE_TTL must be longer than 0.");
    }
    return ttl;
}

std::optional<int64_t> read_start(const WithClause& with) {
    const std::optional<std::string> given = with.text("START_AT");
    if (!given) {
        return std::nullopt;
    }
    std::string text = to_upper(trim(*given));
    if (text == "EARLIEST" || text == "LATEST") {
        return text == "EARLIEST" ? INT64_MIN : INT64_MAX;
    }
    // Four digits are a year.
    if (const auto millis = parse_integer(text); millis && *millis >= 0 && text.size() != 4) {
        return millis;
    }
    std::ranges::replace(text, ' ', 'T');
    if (const auto time = parse_timestamp(text)) {
        return time;
    }
    throw SqlError(with.span("START_AT"),
                   "START_AT takes 'earliest', 'latest', a timestamp such as "
                   "'2024-03-01T12:00:00Z', or milliseconds since 1970.");
}

std::optional<int64_t> start_of(const PersistentQuery& query) {
    const ast::Statement statement = parse_statement(query.statement);
    const auto* create = statement.as<ast::CreateAsSelect>();
    std::vector<ast::Property> properties =
        create != nullptr ? create->properties
                          : std::get<ast::InsertSelect>(statement.node).properties;
    std::erase_if(properties,
                  [](const ast::Property& property) { return property.name.text != "START_AT"; });
    return read_start(WithClause(properties, {"START_AT"}, {}));
}

}  // namespace

PlanContext with_state_ttl(const PlanContext& context, const WithClause& with) {
    PlanContext inner = context;
    inner.state_ttl = state_ttl(with);
    return inner;
}

void set_state_ttl(plan::Step& root, const WithClause& with) {
    const Span span = with.span("STATE_TTL");
    if (const std::optional<int64_t> ttl = state_ttl(with); ttl && !spread(root, *ttl, span)) {
        throw SqlError(span,
                       "this query keeps no keys for STATE_TTL to expire. A window has its "
                       "RETENTION instead, and a processor a TTL for each variable.");
    }
}

void refuse_expired_rows(const plan::Step& step, const Catalog& catalog, Span span) {
    const auto* read = std::get_if<plan::ReadTopic>(&step.action);
    const PersistentQuery* writer =
        read != nullptr && step.shape.is_table ? catalog.query_of(read->name) : nullptr;
    if (writer != nullptr && writer->root->state_ttl &&
        step.shape.window == plan::WindowKind::None) {
        throw SqlError(span,
                       concat("this query would read the topic of ", writer->sink,
                              ", which still holds the rows that its STATE_TTL has expired. Query "
                              "that table by itself, with no join, UNION or DISTINCT."));
    }
    // CHANGES asks for the table's past.
    if (!is<plan::ToStream>(step)) {
        for (const plan::Step& input : step.inputs) {
            refuse_expired_rows(input, catalog, span);
        }
    }
}

std::optional<int64_t> start_time(const WithClause& with, const PersistentQuery* replaced) {
    const std::optional<int64_t> time = read_start(with);
    if (time && replaced != nullptr && time != start_of(*replaced)) {
        throw SqlError(with.span("START_AT"), concat("query ", replaced->id,
                                                     " goes on from where it is, so it cannot get "
                                                     "another START_AT. To start anew, first ",
                                                     how_to_end(*replaced), "."));
    }
    return time;
}

}  // namespace weir::planning
