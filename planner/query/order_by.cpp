#include "planner/query/order_by.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "parser/expression_tree.h"
#include "planner/query/over_steps.h"

namespace weir::planning {
namespace {

using Items = std::vector<ast::SelectItem>;

/// No statement can give a column a name with this byte, which is not UTF-8.
constexpr char added_mark = '\xFF';

const std::string* bare_name(const ast::Expr& expr) {
    const auto* column = expr.as<ast::Column>();
    return column != nullptr && !column->source ? &column->name.text : nullptr;
}

bool reads(const ast::ExprPtr& expr, const std::string& name) {
    const auto* column = expr ? expr->as<ast::Column>() : nullptr;
    if (!expr || column != nullptr) {
        return column != nullptr && column->name.text == name;
    }
    return std::ranges::any_of(ast::children(*expr),
                               [&](const ast::ExprPtr& child) { return reads(child, name); });
}

Items::const_iterator find_alias(const ast::Expr& expr, const Items& items) {
    const std::string* name = bare_name(expr);
    return std::ranges::find_if(items, [&](const ast::SelectItem& item) {
        return name != nullptr && item.alias && item.alias->text == *name;
    });
}

/// Within an expression, a name is an alias unless the SELECT list shows that a source has it too.
ast::ExprPtr resolve_aliases(const ast::ExprPtr& expr, const Items& items,
                             const BindContext& context) {
    if (const auto aliased = find_alias(*expr, items); aliased != items.end()) {
        const bool is_column = std::ranges::any_of(items, [&](const ast::SelectItem& item) {
            return reads(item.expr, *bare_name(*expr));
        });
        return is_column ? expr : aliased->expr;
    }
    if (function_kind(*expr, context) == FunctionKind::Aggregate ||
        expr->as<ast::Lambda>() != nullptr) {
        return expr;
    }
    return ast::with_children(
        *expr, [&](const ast::ExprPtr& child) { return resolve_aliases(child, items, context); });
}

std::optional<size_t> find_item(const ast::Expr& key, const Items& items) {
    auto found = find_alias(key, items);
    if (found == items.end()) {
        found = std::ranges::find_if(items, [text = ast::to_sql(key)](const ast::SelectItem& item) {
            return item.kind == ast::SelectItem::Kind::Expression &&
                   ast::to_sql(*item.expr) == text;
        });
    }
    return found != items.end() ? std::optional<size_t>(found - items.begin()) : std::nullopt;
}

bool is_added(const ResultColumn& column) {
    return column.name.starts_with(added_mark);
}

}  // namespace

void refuse_endless_order(const ast::Query& query) {
    throw SqlError(query.order_by.front().expr->span,
                   "a query that never ends has no last row, so it cannot have ORDER BY. Sort the "
                   "present rows with a SELECT that has no EMIT clause, or keep the first few with "
                   "QUALIFY ROW_NUMBER() OVER (ORDER BY ...) <= n.");
}

OrderBy::OrderBy(const ast::Query& query, const BindContext& context) : query_(query) {
    items_.reserve(query.order_by.size());
    for (const ast::OrderItem& key : query.order_by) {
        const bool is_position = key.expr->as<ast::Literal>() != nullptr;
        auto& item =
            items_.emplace_back(is_position ? std::nullopt : find_item(*key.expr, query.select));
        const auto* column = key.expr->as<ast::Column>();
        const bool is_given =
            query.window && column != nullptr && is_window_bound(column->name.text);
        if (!item && !is_position && !is_given && !query.distinct) {
            item = query_.select.size();
            const Span span = key.expr->span;
            query_.select.push_back({.expr = resolve_aliases(key.expr, query.select, context),
                                     .alias = ast::Name{concat(added_mark, *item), span},
                                     .span = span});
        }
    }
}

const ResultColumn& OrderBy::find(size_t key, const std::vector<ResultColumn>& columns) const {
    const ast::Expr& expr = *query_.order_by[key].expr;
    const std::optional<size_t>& item = items_[key];
    const auto* literal = expr.as<ast::Literal>();
    const auto* named = expr.as<ast::Column>();
    int64_t position = 0;
    for (const ResultColumn& column : columns) {
        // A one-shot query gets its window's bounds without asking.
        const bool is_written =
            !is_added(column) && (!query_.window || column.span.offset != query_.span.offset);
        position += is_written ? 1 : 0;
        if (item ? column.span.offset == query_.select[*item].span.offset
                 : (named != nullptr && column.name == named->name.text) ||
                       (literal != nullptr && literal->kind == ast::LiteralKind::Integer &&
                        is_written && position == literal->whole)) {
            return column;
        }
    }
    if (literal != nullptr) {
        throw SqlError(expr.span,
                       concat("a constant in ORDER BY must be the position of a selected "
                              "column, from 1 to ",
                              position, "."));
    }
    throw SqlError(expr.span, "with DISTINCT, ORDER BY can take only what the SELECT list has.");
}

void OrderBy::plan(Selection& selection) const {
    if (items_.empty()) {
        return;
    }
    // The sort holds the results, and not all that they are computed from.
    Relation& relation = selection.relation;
    keep_last_rows(relation, "last-rows");
    std::vector<plan::Expr> row;
    row.reserve(selection.columns.size());
    for (ResultColumn& column : selection.columns) {
        const Type type = column.value.type;
        row.push_back(std::exchange(column.value, make_column(row.size(), type, column.name)));
    }
    relation.step = project(std::move(relation.step), std::move(row));

    plan::Sort sort{.limit = query_.limit};
    for (size_t i = 0; i < items_.size(); ++i) {
        sort.order.push_back(make_sort_key(find(i, selection.columns).value, query_.order_by[i]));
    }
    plan::Shape shape = relation.step.shape;
    shape.is_table = false;
    relation.add(std::move(sort), std::move(shape));
    std::erase_if(selection.columns, is_added);
}

}  // namespace weir::planning
