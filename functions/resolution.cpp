#include "functions/resolution.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "core/error.h"
#include "core/text.h"
#include "functions/widening.h"

namespace weir {
namespace {

using Kind = TypePattern::Kind;

bool is_variadic(const Signature& signature) {
    return std::ranges::any_of(signature.parameters, &Parameter::variadic);
}

/// Holds arguments against one signature, and learns what its letters stand for.
class Matcher {
public:
    bool match(const Signature& signature, std::span<const Argument> arguments) {
        variadic_ = is_variadic(signature);
        const size_t declared = signature.parameters.size();
        if (variadic_ ? arguments.size() + 1 < declared : arguments.size() != declared) {
            return false;
        }
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (!match(parameter_for(signature, i, arguments.size()).type, arguments[i])) {
                return false;
            }
        }
        return true;
    }

    /// A lambda's body cannot change what a letter stands for, since its parameters depend on that.
    bool match_body(const TypePattern& pattern, const Type& body) {
        const auto known = letters_.find(pattern.letter);
        if (pattern.kind != Kind::Variable || known == letters_.end() ||
            known->second.is(TypeId::Null)) {
            return match(pattern, body);
        }
        const auto common = common_type(known->second, body);
        return common && (*common == known->second || known->second.is(TypeId::Decimal)) &&
               common->id() == known->second.id();
    }

    /// The type that `given` becomes. Where `given` is Null, it comes from the pattern alone.
    Type target(const TypePattern& pattern, const Type& given) const {
        if (pattern.kind == Kind::Variable) {
            const auto known = letters_.find(pattern.letter);
            return known == letters_.end() ? given : known->second;
        }
        if (pattern.kind != Kind::Named) {
            return given;
        }
        const bool known = !given.is(TypeId::Null);
        switch (pattern.id) {
            case TypeId::Decimal:
                return as_decimal(given);
            case TypeId::Array:
                return Type::array(target(pattern.children[0], known ? given.element() : given));
            case TypeId::Map:
                return Type::map(target(pattern.children[0], known ? given.key() : given),
                                 target(pattern.children[1], known ? given.element() : given));
            case TypeId::Struct:
                return known ? given : Type::structure({});
            default:
                return pattern.id;
        }
    }

    /// Lower is better.
    auto rank() const { return std::tuple(steps_ > 0, variadic_, generics_); }
    int steps() const { return steps_; }
    bool variadic() const { return variadic_; }

private:
    bool match(const TypePattern& pattern, const Argument& argument) {
        if (pattern.kind == Kind::Lambda) {
            return argument.form == Argument::Form::Lambda &&
                   (argument.arity == 0 || argument.arity + 1 == pattern.children.size());
        }
        if (pattern.kind == Kind::Unit) {
            return argument.form == Argument::Form::Unit ||
                   (argument.form == Argument::Form::Value && argument.type.is(TypeId::Null));
        }
        return argument.form == Argument::Form::Value && match(pattern, argument.type);
    }

    bool match(const TypePattern& pattern, const Type& type) {
        if (pattern.kind != Kind::Named) {
            ++generics_;
            return pattern.kind != Kind::Variable || learn(pattern.letter, type);
        }
        if (type.is(TypeId::Null)) {
            return true;
        }
        if (pattern.id == type.id()) {
            return pattern.children.empty() ||
                   (match(pattern.children.back(), type.element()) &&
                    (pattern.id != TypeId::Map || match(pattern.children.front(), type.key())));
        }
        const bool widens =
            type.is_numeric() && pattern.id > type.id() && pattern.id <= TypeId::Double;
        const bool is_time_text = type.is(TypeId::String) && pattern.id >= TypeId::Time &&
                                  pattern.id <= TypeId::Timestamp;
        steps_ += static_cast<int>(pattern.id) - static_cast<int>(type.id());
        return widens || is_time_text;
    }

    bool learn(char letter, const Type& type) {
        Type& known = letters_[letter];
        const auto common = common_type(known, type);
        if (!common) {
            return false;
        }
        if (!known.is(TypeId::Null) && !type.is(TypeId::Null) && known.id() != type.id()) {
            ++steps_;
        }
        known = *common;
        return true;
    }

    std::map<char, Type> letters_;
    int steps_ = 0;
    int generics_ = 0;
    bool variadic_ = false;
};

std::string arguments_text(std::span<const Argument> arguments) {
    std::vector<std::string> parts;
    for (const Argument& argument : arguments) {
        if (argument.form == Argument::Form::Lambda) {
            parts.push_back(concat("a lambda of ", argument.arity,
                                   argument.arity == 1 ? " parameter" : " parameters"));
        } else {
            parts.push_back(argument.form == Argument::Form::Unit ? "UNIT"
                                                                  : argument.type.to_string());
        }
    }
    return concat('(', join(parts, ", "), ')');
}

std::string signatures_text(const FunctionInfo& function) {
    std::vector<std::string> parts;
    parts.reserve(function.overloads.size());
    for (const Overload& overload : function.overloads) {
        parts.push_back(overload.signature.to_string());
    }
    return join(parts, " or ");
}

Type result_type(const Overload& overload, const Matcher& matcher, std::span<const Type> types) {
    if (overload.rule != nullptr) {
        return overload.rule(types);
    }
    const TypePattern& result = overload.signature.result;
    if (result.kind == Kind::Named && result.id == TypeId::Decimal) {
        const auto first = std::ranges::find(types, TypeId::Decimal, &Type::id);
        if (first == types.end()) {
            throw std::logic_error(concat(overload.signature.name, " lacks a rule for its result"));
        }
        return *first;
    }
    return matcher.target(result, Type());
}

}  // namespace

const Parameter& parameter_for(const Signature& signature, size_t position, size_t count) {
    const auto& parameters = signature.parameters;
    const auto variadic = static_cast<size_t>(
        std::ranges::find_if(parameters, &Parameter::variadic) - parameters.begin());
    if (position < variadic) {
        return parameters[position];
    }
    const size_t from_end = count - position;
    return parameters[from_end < parameters.size() - variadic ? parameters.size() - from_end
                                                              : variadic];
}

const Overload& choose_overload(const FunctionInfo& function, std::span<const Argument> arguments) {
    const Overload* chosen = nullptr;
    Matcher best;
    bool tied = false;
    for (const Overload& overload : function.overloads) {
        Matcher matcher;
        if (!matcher.match(overload.signature, arguments)) {
            continue;
        }
        const bool level = chosen != nullptr && matcher.rank() == best.rank();
        const bool better = chosen == nullptr || matcher.rank() < best.rank();
        tied = level || (tied && !better);
        if (better || (level && matcher.steps() < best.steps())) {
            chosen = &overload;
            best = std::move(matcher);
        }
    }
    if (chosen == nullptr) {
        throw Error(concat(function.name, " does not take ", arguments_text(arguments), ". Use ",
                           signatures_text(function), "."));
    }
    if (tied && best.variadic()) {
        throw Error(concat("several forms of ", function.name, " could take ",
                           arguments_text(arguments), ". CAST the arguments to one type."));
    }
    return *chosen;
}

Resolution resolve_types(const Overload& overload, std::span<const Argument> arguments,
                         const BindLambda& bind_lambda) {
    Matcher matcher;
    matcher.match(overload.signature, arguments);
    Resolution resolution;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Parameter& parameter = parameter_for(overload.signature, i, arguments.size());
        resolution.parameters.push_back(&parameter);
        if (parameter.type.kind != Kind::Lambda) {
            resolution.types.push_back(matcher.target(parameter.type, arguments[i].type));
            continue;
        }
        const std::vector<TypePattern>& parts = parameter.type.children;
        std::vector<Type> inputs;
        for (size_t part = 0; part + 1 < parts.size(); ++part) {
            inputs.push_back(matcher.target(parts[part], Type()));
        }
        const Type body = bind_lambda(i, inputs);
        if (!matcher.match_body(parts.back(), body)) {
            throw Error(concat(overload.signature.name, " needs a lambda that gives ",
                               matcher.target(parts.back(), Type()).to_string(),
                               ", and this one gives ", body.to_string()));
        }
        resolution.types.push_back(matcher.target(parts.back(), body));
    }
    resolution.result = result_type(overload, matcher, resolution.types);
    return resolution;
}

}  // namespace weir
