#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "functions/overload.h"

// Chooses among a function's overloads, by the rules in functions/registry.h.
namespace weir {

struct Argument {
    enum class Form : uint8_t { Value, Unit, Lambda };

    Form form = Form::Value;
    Type type;
    /// The number of a lambda's parameters. Zero fits any number.
    size_t arity = 0;
};

struct Resolution {
    /// For each argument, its parameter.
    std::vector<const Parameter*> parameters;
    /// For each argument, the type to cast it to. For a lambda, that of its body.
    std::vector<Type> types;
    Type result;
};

/// Gives the type of the body of the lambda at `position`, once its parameters' types are known.
using BindLambda = std::function<Type(size_t position, std::span<const Type> parameters)>;

/// Throws Error, with the signatures that exist, if none fits or the choice is not clear.
const Overload& choose_overload(const FunctionInfo& function, std::span<const Argument> arguments);

/// For the chosen overload. Throws Error if a lambda's body or the overload's rule does not agree.
Resolution resolve_types(const Overload& overload, std::span<const Argument> arguments,
                         const BindLambda& bind_lambda);

/// The parameter that takes the argument at `position` of `count`.
const Parameter& parameter_for(const Signature& signature, size_t position, size_t count);

}  // namespace weir
