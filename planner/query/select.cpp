#include "planner/query/select.h"

#include <set>
#include <utility>

#include "core/text.h"
#include "planner/query/aggregation.h"
#include "planner/query/from.h"
#include "planner/query/key_clause.h"
#include "planner/query/pull_bounds.h"
#include "planner/query/select_list.h"
#include "planner/query/table_functions.h"

namespace weir::planning {
namespace {

void check_clauses(const ast::Query& query, bool aggregates) {
    if (query.window && query.group_by.empty()) {
        throw SqlError(query.window->span, "WINDOW needs a GROUP BY clause.");
    }
    if (query.having && !aggregates) {
        throw SqlError(query.having->span, "HAVING needs GROUP BY. To filter rows, use WHERE.");
    }
    if (query.emit == ast::Emit::Final && !query.window) {
        throw SqlError(query.emit_span,
                       "EMIT FINAL is only for aggregations with a WINDOW. Use EMIT CHANGES.");
    }
}

/// A filter and an aggregate take back a key's previous row, and pull queries read the rows of a
/// persistent query. A join of tables does the former itself.
bool needs_store(const ast::Query& query, const Relation& from, bool aggregates, Purpose purpose) {
    return from.is_table() && !from.is_join() && purpose != Purpose::PullTable &&
           (purpose == Purpose::Persistent || query.where || aggregates);
}

void plan_where(const ast::Query& query, Relation& relation, const QueryContext& context) {
    std::optional<plan::Expr> condition;
    if (query.where) {
        RowScope scope(relation.columns);
        condition = bind_condition(*query.where, "WHERE", scope, context.bind);
    }
    if (auto* read = std::get_if<plan::ReadState>(&relation.step.action)) {
        bound_read(*read, relation.step.shape, condition,
                   query.where ? query.where->span : query.span, context.bind.settings);
    }
    if (condition) {
        relation.add(plan::Filter{std::move(*condition)});
    }
}

std::optional<plan::Origin> origin_of(const ast::Expr& expr, const std::string& spelling,
                                      const Relation& relation) {
    for (size_t i = 0; i < relation.key.size(); ++i) {
        if (relation.key[i].is(spelling)) {
            return plan::Origin{plan::Origin::Kind::Key, i};
        }
    }
    const auto* column = expr.as<ast::Column>();
    if (column == nullptr || !is_window_bound(column->name.text)) {
        return std::nullopt;
    }
    return plan::Origin{column->name.text == window_start ? plan::Origin::Kind::WindowStart
                                                          : plan::Origin::Kind::WindowEnd};
}

void check_columns(const std::vector<ResultColumn>& columns) {
    std::set<std::string_view> names;
    for (const ResultColumn& column : columns) {
        if (column.value.type.is(TypeId::Null)) {
            throw SqlError(column.span,
                           "a bare NULL has no type. Give it one, as in "
                           "CAST(NULL AS STRING).");
        }
        if (!names.insert(column.name).second) {
            throw SqlError(column.span, concat("the result has two columns called ", column.name,
                                               ". Rename one of them with AS."));
        }
    }
}

}  // namespace

BindContext bind_context(const PlanContext& context) {
    return {context.settings,
            [&catalog = context.catalog](const std::string& name) {
                const Type* type = catalog.find_type(name);
                return type == nullptr ? std::nullopt : std::optional(*type);
            },
            &context.catalog};
}

Selection plan_select(const ast::Query& query, Purpose purpose, const PlanContext& context) {
    const QueryContext inner{context, bind_context(context), purpose};
    const bool aggregates = is_aggregation(query, inner.bind);
    Selection result{.relation = plan_from(query, inner)};
    Relation& relation = result.relation;
    check_clauses(query, aggregates);
    if (needs_store(query, relation, aggregates, purpose)) {
        relation.add(plan::StoreTable{table_store(query.from.name.text)});
        relation.is_stored = true;
    }
    plan_where(query, relation, inner);

    const std::vector<SelectColumn> columns = expand_select_list(query, relation, inner);
    const RowScope scope(relation.columns);
    result.columns.reserve(columns.size());
    for (const SelectColumn& column : columns) {
        result.columns.push_back({.name = column.name,
                                  .spelling = scope.spell(*column.expr),
                                  .implicit = column.implicit,
                                  .span = column.span});
    }
    if (!aggregates && !query.partition_by.empty()) {
        plan_partition_by(query, relation, inner.bind);
    }
    std::vector<plan::Expr> values = aggregates
                                         ? plan_aggregation(query, columns, relation, inner)
                                         : plan_table_functions(columns, relation, inner.bind);
    for (size_t i = 0; i < columns.size(); ++i) {
        ResultColumn& column = result.columns[i];
        column.value = std::move(values[i]);
        column.origin = origin_of(*columns[i].expr, column.spelling, relation);
    }
    check_columns(result.columns);
    return result;
}

std::vector<std::string> sources_of(const ast::Query& query) {
    std::vector<std::string> names = {query.from.name.text};
    for (const ast::Join& join : query.joins) {
        names.push_back(join.right.name.text);
    }
    return names;
}

}  // namespace weir::planning
