#include <algorithm>
#include <array>

#include "core/text.h"
#include "core/value_text.h"
#include "functions/operators/operators.h"
#include "parser/expression_tree.h"
#include "planner/expression_binder.h"

namespace weir {
namespace {

using Kind = plan::Expr::Kind;
using Texts = std::span<const std::string>;

std::string constant_text(const plan::Expr& constant) {
    if (!constant.name.empty()) {
        return constant.name;
    }
    Arena arena;
    const Value value = constant_value(constant, arena);
    const std::string text = value_text(value, constant.type);
    const bool is_quoted = value.kind() >= TypeId::String && !constant.type.is_nested();
    return is_quoted ? ast::string_to_sql(text) : text;
}

std::string case_text(Texts parts) {
    std::string text = "(CASE";
    for (; parts.size() > 1; parts = parts.subspan(2)) {
        text += concat(" WHEN ", parts[0], " THEN ", parts[1]);
    }
    return concat(text, " ELSE ", parts[0], " END)");
}

std::string entries_text(const plan::Expr& call, Texts parts) {
    std::vector<std::string> entries;
    for (const Field& field :
         call.type.is(TypeId::Struct) ? call.type.fields() : std::span<Field>()) {
        entries.push_back(concat(ast::name_to_sql(field.name), " := ", parts.front()));
        parts = parts.subspan(1);
    }
    for (; !parts.empty(); parts = parts.subspan(2)) {
        entries.push_back(concat(parts[0], " := ", parts[1]));
    }
    return concat(call.name, '(', join(entries, ", "), ')');
}

std::string call_text(const plan::Expr& call, Texts parts) {
    static constexpr std::array plain_operators = {
        op::add,           op::subtract, op::multiply,         op::divide,
        op::modulo,        op::equal,    op::not_equal,        op::less,
        op::less_or_equal, op::greater,  op::greater_or_equal, op::is_distinct_from,
        op::logical_not};
    const std::string& name = call.name;
    if (std::ranges::find(plain_operators, name) != plain_operators.end()) {
        return parts.size() == 1 ? concat('(', name, ' ', parts[0], ')')
                                 : concat('(', parts[0], ' ', name, ' ', parts[1], ')');
    }
    if (name == op::is_null) {
        return concat('(', parts[0], " IS NULL)");
    }
    if (name == op::in) {
        return concat('(', parts[0], " IN (", join(parts.subspan(1), ", "), "))");
    }
    if (name == op::like) {
        return concat('(', parts[0], " LIKE ", join(parts.subspan(1), " ESCAPE "), ')');
    }
    if (name == op::cast) {
        return concat("CAST(", parts[0], " AS ", call.type.to_string(), ')');
    }
    if (name == op::subscript) {
        return concat(parts[0], '[', parts[1], ']');
    }
    if (name == op::field) {
        Arena arena;
        const int64_t position = constant_value(call.arguments[1], arena).as_int();
        return concat(parts[0], "->",
                      ast::name_to_sql(call.arguments[0].type.fields()[position].name));
    }
    if (name == op::array) {
        return concat("ARRAY[", join(parts, ", "), ']');
    }
    if (name == op::map || name == op::structure) {
        return entries_text(call, parts);
    }
    return concat(name, '(', join(parts, ", "), ')');
}

}  // namespace

std::string to_string(const plan::Expr& expr) {
    std::vector<std::string> parts;
    parts.reserve(expr.arguments.size());
    for (const plan::Expr& argument : expr.arguments) {
        parts.push_back(to_string(argument));
    }
    switch (expr.kind) {
        case Kind::Constant:
            return constant_text(expr);
        case Kind::Call:
            return call_text(expr, parts);
        case Kind::And:
        case Kind::Or:
            return concat('(', join(parts, expr.kind == Kind::And ? " AND " : " OR "), ')');
        case Kind::Case:
            return case_text(parts);
        case Kind::Lambda:
            return concat('(', expr.name, ") => ", parts.front());
        case Kind::Column:
        case Kind::Parameter:
            break;
    }
    return expr.name;
}

}  // namespace weir
