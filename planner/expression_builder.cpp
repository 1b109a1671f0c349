#include "planner/expression_builder.h"

#include <algorithm>

#include "core/decimal.h"
#include "core/text.h"
#include "core/value_codec.h"
#include "functions/builtins.h"
#include "functions/operators/cast.h"
#include "functions/operators/operators.h"
#include "functions/registry.h"
#include "planner/bound_call.h"
#include "planner/catalog.h"

namespace weir {
namespace {

using Kind = plan::Expr::Kind;

void convert_argument(plan::Expr& argument, const Type& type, Span span) {
    if (argument.kind != Kind::Lambda) {
        argument = make_cast(std::move(argument), type, span);
        return;
    }
    argument.arguments.front() = make_cast(std::move(argument.arguments.front()), type, span);
    argument.type = type;
}

/// Lets the function refuse its constants now, rather than when the query starts.
void try_instance(const plan::Expr& call, const Settings& settings) {
    Arena arena;
    const BoundCall bound(call, arena);
    if (bound.kind() == FunctionKind::Aggregate) {
        bound.make_aggregate(settings);
    } else {
        bound.make_scalar(settings);
    }
}

}  // namespace

plan::Expr make_column(size_t index, Type type, std::string name) {
    return {.kind = Kind::Column, .type = std::move(type), .index = index, .name = std::move(name)};
}

plan::Expr make_constant(Value value, Type type) {
    plan::Expr constant{.kind = Kind::Constant, .type = std::move(type)};
    put_value(constant.constant, value);
    return constant;
}

plan::Expr make_decimal(Value number) {
    Arena arena;
    const int scale = std::max(number.scale(), 0);
    number = decimal::rescale(number, scale, decimal::Rounding::Unnecessary, arena);
    return make_constant(number,
                         Type::decimal(std::max(decimal::precision(number), scale + 1), scale));
}

Value constant_value(const plan::Expr& constant, Arena& arena) {
    ByteReader reader(constant.constant);
    return read_value(reader, arena);
}

plan::Expr make_operator(std::string_view name, Type type, std::vector<plan::Expr> arguments) {
    return {.kind = Kind::Call,
            .type = std::move(type),
            .name = std::string(name),
            .arguments = std::move(arguments)};
}

plan::Expr make_cast(plan::Expr expr, const Type& type, Span span) {
    if (expr.type == type) {
        return expr;
    }
    const auto cast = Cast::between(expr.type, type);
    if (!cast) {
        const bool has_bytes = expr.type.is(TypeId::Bytes) || type.is(TypeId::Bytes);
        throw SqlError(span, concat("cannot cast ", expr.type.to_string(), " to ", type.to_string(),
                                    has_bytes ? ". Use TO_BYTES or FROM_BYTES." : "."));
    }
    try {
        Arena arena;
        if (expr.kind == Kind::Constant) {
            return make_constant((*cast)(constant_value(expr, arena), arena), type);
        }
    } catch (const DataError&) {
        // As in ksqlDB, a constant that does not convert fails for each row, not the statement.
        return make_operator(op::cast, type, list_of(std::move(expr)));
    }
    return make_operator(op::cast, type, list_of(std::move(expr)));
}

const FunctionInfo& find_function(std::string_view name, Span span, const Catalog* catalog) {
    if (const FunctionInfo* function = builtin_functions().find(name)) {
        return *function;
    }
    std::vector<std::string> names;
    for (const FunctionInfo* function : builtin_functions().all()) {
        names.push_back(function->name);
    }
    if (catalog != nullptr) {
        for (const auto& [known, routine] : catalog->routines()) {
            names.push_back(known);
        }
    }
    throw SqlError(span, concat("there is no function ", name, ".", did_you_mean(name, names)));
}

plan::Expr resolve_call(const FunctionInfo& function, std::vector<plan::Expr>& arguments,
                        std::span<const Argument> forms, const BindLambda& bind_lambda, Span span,
                        const Settings& settings) {
    try {
        const Resolution resolution =
            resolve_types(choose_overload(function, forms), forms, bind_lambda);
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (resolution.parameters[i]->constant && arguments[i].kind != Kind::Constant) {
                throw Error(concat("argument ", i + 1, " of ", function.name,
                                   " must be a literal, not ", to_string(arguments[i]), "."));
            }
            convert_argument(arguments[i], resolution.types[i], span);
        }
        plan::Expr call = make_operator(function.name, resolution.result, std::move(arguments));
        try_instance(call, settings);
        return call;
    } catch (const SqlError&) {
        throw;
    } catch (const Error& error) {
        throw SqlError(span, error.what());
    }
}

plan::Expr make_call(std::string_view name, std::vector<plan::Expr> arguments, Span span,
                     const Settings& settings) {
    std::vector<Argument> forms(arguments.size());
    std::ranges::transform(arguments, forms.begin(), as_argument);
    return resolve_call(find_function(name, span), arguments, forms, nullptr, span, settings);
}

}  // namespace weir
