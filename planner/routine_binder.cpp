#include "planner/routine_binder.h"

#include <optional>
#include <string>
#include <utility>

#include "core/text.h"
#include "functions/builtins.h"
#include "functions/registry.h"
#include "planner/catalog.h"

namespace weir {
namespace {

std::string signature_of(const Routine& routine) {
    std::vector<std::string> parts;
    parts.reserve(routine.parameters.size());
    for (const Field& parameter : routine.parameters) {
        parts.push_back(concat(parameter.name, ' ', parameter.type.to_string()));
    }
    return concat(routine.name, '(', join(parts, ", "), ')');
}

std::optional<plan::Expr> convert(const plan::Expr& argument, const Type& type, Span span) {
    std::optional<plan::Expr> converted = coerce(argument, type);
    const bool is_exact = argument.type.is_numeric() && !argument.type.is(TypeId::Double);
    if (!converted && is_exact && type.is(TypeId::Decimal)) {
        return make_cast(argument, type, span);
    }
    return converted;
}

}  // namespace

std::shared_ptr<const Routine> find_routine(const ast::Call& call, const BindContext& context) {
    auto routine =
        context.catalog == nullptr ? nullptr : context.catalog->find_routine(call.name.text);
    if (!routine || routine->kind != Routine::Kind::Processor) {
        return routine;
    }
    if (builtin_functions().find(routine->name) != nullptr) {
        return nullptr;
    }
    throw SqlError(call.name.span, concat(routine->name, " is a processor. Use it as FROM PROCESS(",
                                          routine->name, ", stream PARTITION BY key)."));
}

FunctionKind kind_of(const Routine& routine) {
    return routine.kind == Routine::Kind::Aggregate ? FunctionKind::Aggregate
                                                    : FunctionKind::Scalar;
}

plan::Expr call_routine(std::shared_ptr<const Routine> routine, const ast::Call& call,
                        std::vector<plan::Expr> arguments, Span span) {
    const size_t wanted = routine->parameters.size();
    if (arguments.size() != wanted) {
        throw SqlError(span, concat(signature_of(*routine), " takes ", wanted,
                                    wanted == 1 ? " argument" : " arguments", ", not ",
                                    arguments.size(), "."));
    }
    for (size_t i = 0; i < wanted; ++i) {
        const Span place = call.arguments[i]->span;
        std::optional<plan::Expr> converted =
            convert(arguments[i], routine->parameters[i].type, place);
        if (!converted) {
            throw SqlError(place, concat(signature_of(*routine), " does not take this ",
                                         arguments[i].type.to_string(), " for ",
                                         routine->parameters[i].name, ". Use CAST."));
        }
        arguments[i] = std::move(*converted);
    }
    return {.kind = plan::Expr::Kind::Call,
            .type = routine->result,
            .name = routine->name,
            .arguments = std::move(arguments),
            .routine = std::move(routine)};
}

}  // namespace weir
