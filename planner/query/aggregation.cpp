#include "planner/query/aggregation.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.h"
#include "parser/expression_tree.h"
#include "planner/query/key_clause.h"
#include "planner/query/window.h"

namespace weir::planning {
namespace {

std::vector<const ast::Expr*> calls_in(const ast::Query& query, FunctionKind kind,
                                       const BindContext& context) {
    std::vector<const ast::Expr*> calls;
    for (const ast::SelectItem& item : query.select) {
        if (item.expr) {
            find_calls(*item.expr, kind, context, calls);
        }
    }
    if (query.having) {
        find_calls(*query.having, kind, context, calls);
    }
    return calls;
}

/// A query's aggregate calls, each bound once however often it is written.
struct Calls {
    std::vector<plan::AggregateCall> distinct;
    std::vector<plan::Expr> arguments;
    std::map<const ast::Expr*, size_t> positions;
};

void refuse_nested_call(const ast::Expr& call, const BindContext& context) {
    std::vector<const ast::Expr*> nested;
    for (const ast::ExprPtr& argument : ast::children(call)) {
        find_calls(*argument, FunctionKind::Aggregate, context, nested);
    }
    if (!nested.empty()) {
        throw SqlError(nested.front()->span,
                       "aggregate functions cannot be nested. Aggregate in two queries.");
    }
}

Calls bind_calls(const std::vector<const ast::Expr*>& written, const Relation& from,
                 const BindContext& context) {
    RowScope scope(from.columns);
    Calls calls;
    for (const ast::Expr* expr : written) {
        refuse_nested_call(*expr, context);
        plan::Expr call = bind_call(*expr, scope, context);
        if (from.is_table() && !is_removable(call, context.settings)) {
            throw SqlError(expr->span, concat(call.name,
                                              " cannot take back a row that has changed, so it can "
                                              "aggregate a stream but not a table."));
        }
        const auto same = std::ranges::find(calls.distinct, call, &plan::AggregateCall::call);
        calls.positions[expr] = static_cast<size_t>(same - calls.distinct.begin());
        if (same == calls.distinct.end()) {
            const size_t first = calls.arguments.size();
            calls.arguments.insert(calls.arguments.end(), call.arguments.begin(),
                                   call.arguments.end());
            calls.distinct.push_back({std::move(call), first});
        }
    }
    return calls;
}

/// Sees the row of an Aggregate: the key, the calls' results, and perhaps the window's bounds.
class GroupScope : public Scope {
public:
    GroupScope(const Relation& from, const KeyClause& key, const Calls& calls, bool has_bounds)
        : rows_(from.columns), key_(key), calls_(calls), has_bounds_(has_bounds) {}

    std::optional<plan::Expr> replace(const ast::Expr& expr) override {
        if (const auto call = calls_.positions.find(&expr); call != calls_.positions.end()) {
            return make_column(key_.values.size() + call->second,
                               calls_.distinct[call->second].call.type, ast::to_sql(expr));
        }
        // GROUP BY 1 must not take the constant from a function that needs one.
        if (expr.as<ast::Literal>() != nullptr || is_bound(expr.as<ast::Column>())) {
            return std::nullopt;
        }
        const auto found = std::ranges::find(key_.spellings, rows_.spell(expr));
        if (found == key_.spellings.end()) {
            return std::nullopt;
        }
        const auto index = static_cast<size_t>(found - key_.spellings.begin());
        return make_column(index, key_.values[index].type, ast::to_sql(expr));
    }

    plan::Expr column(const ast::Column& column, Span span) override {
        const std::string& name = column.name.text;
        if (is_bound(&column)) {
            if (column.source) {
                rows_.check_source(*column.source);
            }
            const size_t start = key_.values.size() + calls_.distinct.size();
            return make_column(name == window_start ? start : start + 1, TypeId::Bigint, name);
        }
        rows_.resolve(column, span);
        throw SqlError(span, concat("column ", name,
                                    " is neither in GROUP BY nor inside an aggregate function. Add "
                                    "it to GROUP BY, or use a function such as LATEST_BY_OFFSET."));
    }

private:
    bool is_bound(const ast::Column* column) const {
        return has_bounds_ && column != nullptr && is_window_bound(column->name.text);
    }

    RowScope rows_;
    const KeyClause& key_;
    const Calls& calls_;
    bool has_bounds_;
};

void check_clauses(const ast::Query& query, const std::vector<const ast::Expr*>& calls,
                   const Relation& from, const QueryContext& context) {
    if (const auto explosions = calls_in(query, FunctionKind::Table, context.bind);
        !explosions.empty()) {
        throw SqlError(explosions.front()->span,
                       "a query cannot have both table functions and aggregates. Write the table "
                       "function's rows to a stream, and aggregate that.");
    }
    if (!query.partition_by.empty()) {
        throw SqlError(query.partition_by.front()->span,
                       "an aggregation is keyed by its GROUP BY, so it cannot have PARTITION BY.");
    }
    if (calls.empty()) {
        throw SqlError(query.group_by.front()->span,
                       "GROUP BY needs an aggregate function, such as COUNT(*), in the SELECT list "
                       "or in HAVING.");
    }
    if (query.group_by.empty() && context.purpose == Purpose::Persistent) {
        throw SqlError(calls.front()->span,
                       "a table needs a key, so this aggregate needs GROUP BY. For one row in all, "
                       "group by a constant.");
    }
    if (query.window && from.is_table()) {
        throw SqlError(query.window->span, "only a stream can be aggregated in windows.");
    }
}

void add_steps(KeyClause key, Calls calls, const plan::Window& window, bool emit_final,
               Relation& relation) {
    const bool in_place =
        relation.is_keyed_by(key.spellings) && relation.window.kind == plan::WindowKind::None;
    plan::Shape grouped{.is_table = relation.is_table(), .key = key.types(), .window = window.kind};
    plan::Shape result{
        .is_table = true, .key = grouped.key, .window = window.kind, .row = grouped.key};
    for (const plan::Expr& argument : calls.arguments) {
        grouped.row.push_back(argument.type);
    }
    for (const plan::AggregateCall& call : calls.distinct) {
        result.row.push_back(call.call.type);
    }
    if (window.kind != plan::WindowKind::None) {
        result.row.insert(result.row.end(), 2, Type(TypeId::Bigint));
    }

    relation.key = key.key();
    relation.key_origin = "GROUP BY expression";
    relation.window = window;
    relation.is_stored = true;
    relation.add(plan::GroupBy{std::move(key.values), std::move(calls.arguments), window},
                 std::move(grouped));
    if (!in_place) {
        relation.repartition("group-by", relation.key_format, relation.partitions);
    }
    relation.columns.clear();
    for (const Type& type : result.row) {
        relation.columns.push_back({.type = type});
    }
    relation.add(plan::Aggregate{"aggregate", std::move(calls.distinct), window, emit_final},
                 std::move(result));
}

}  // namespace

bool is_aggregation(const ast::Query& query, const BindContext& context) {
    return !query.group_by.empty() || !calls_in(query, FunctionKind::Aggregate, context).empty();
}

std::vector<plan::Expr> plan_aggregation(const ast::Query& query,
                                         const std::vector<SelectColumn>& columns,
                                         Relation& relation, const QueryContext& context) {
    KeyClause key = bind_key_clause(query, relation, context.bind);
    const auto written = calls_in(query, FunctionKind::Aggregate, context.bind);
    if (written.empty()) {
        // A misspelt aggregate is a likelier mistake than a missing one.
        RowScope scope(relation.columns);
        for (const SelectColumn& column : columns) {
            if (column.expr->as<ast::Call>() != nullptr) {
                bind_call(*column.expr, scope, context.bind);
            }
        }
    }
    check_clauses(query, written, relation, context);
    if (key.values.empty()) {
        key = {.values = {make_constant(Value::integer(1), TypeId::Integer)}, .spellings = {"1"}};
    }
    Calls calls = bind_calls(written, relation, context.bind);

    GroupScope select_scope(relation, key, calls, query.window.has_value());
    std::vector<plan::Expr> values;
    values.reserve(columns.size());
    for (const SelectColumn& column : columns) {
        values.push_back(bind_expression(*column.expr, select_scope, context.bind));
    }
    std::optional<plan::Expr> having;
    if (query.having) {
        GroupScope having_scope(relation, key, calls, false);
        having = bind_condition(*query.having, "HAVING", having_scope, context.bind);
    }

    add_steps(std::move(key), std::move(calls), plan_window(query, context.purpose),
              query.emit == ast::Emit::Final, relation);
    if (having) {
        relation.add(plan::Filter{std::move(*having)});
    }
    return values;
}

}  // namespace weir::planning
