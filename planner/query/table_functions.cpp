#include "planner/query/table_functions.h"

#include <map>
#include <utility>

#include "parser/expression_tree.h"

namespace weir::planning {
namespace {

using Results = std::map<const ast::Expr*, plan::Expr>;

class ExplodedScope : public RowScope {
public:
    ExplodedScope(const Relation& relation, const Results& results)
        : RowScope(relation.columns), results_(results) {}

    std::optional<plan::Expr> replace(const ast::Expr& expr) override {
        const auto found = results_.find(&expr);
        return found == results_.end() ? std::nullopt : std::optional(found->second);
    }

private:
    const Results& results_;
};

void refuse_calls_in_case(const ast::Expr& expr, bool in_case, const BindContext& context) {
    if (in_case && function_kind(expr, context) == FunctionKind::Table) {
        throw SqlError(expr.span,
                       "a table function cannot stand inside CASE, since it makes its "
                       "rows whichever branch is taken. Put the CASE in its argument.");
    }
    for (const ast::ExprPtr& child : ast::children(expr)) {
        refuse_calls_in_case(*child, in_case || expr.as<ast::Case>() != nullptr, context);
    }
}

Results explode(const std::vector<const ast::Expr*>& calls, Relation& relation,
                const BindContext& context) {
    if (relation.is_table()) {
        throw SqlError(calls.front()->span,
                       "a table function needs a stream: a table cannot have "
                       "several rows for one key.");
    }
    RowScope scope(relation.columns);
    Results results;
    plan::Explode step;
    plan::Shape shape = relation.step.shape;
    for (const ast::Expr* call : calls) {
        // ->* repeats one call for each field.
        if (results.contains(call)) {
            continue;
        }
        const Type type = step.calls.emplace_back(bind_call(*call, scope, context)).type;
        results[call] = make_column(shape.row.size(), type, ast::to_sql(*call));
        shape.row.push_back(type);
        relation.columns.push_back({.type = type});
    }
    relation.add(std::move(step), std::move(shape));
    return results;
}

}  // namespace

std::vector<plan::Expr> plan_table_functions(const std::vector<SelectColumn>& columns,
                                             Relation& relation, const BindContext& context) {
    std::vector<const ast::Expr*> calls;
    for (const SelectColumn& column : columns) {
        refuse_calls_in_case(*column.expr, false, context);
        find_calls(*column.expr, FunctionKind::Table, context, calls);
    }
    const Results results = calls.empty() ? Results{} : explode(calls, relation, context);
    ExplodedScope scope(relation, results);
    std::vector<plan::Expr> values;
    values.reserve(columns.size());
    for (const SelectColumn& column : columns) {
        values.push_back(bind_expression(*column.expr, scope, context));
    }
    return values;
}

}  // namespace weir::planning
