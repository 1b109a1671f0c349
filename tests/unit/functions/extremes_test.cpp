#include <array>
#include <limits>

#include <gtest/gtest.h>

#include "core/error.h"
#include "functions/builtins.h"
#include "functions/registry.h"
#include "functions/resolution.h"

namespace weir {
namespace {

/// A type that the pattern takes. Where it takes any, that is STRING.
Type type_for(const TypePattern& pattern) {
    if (pattern.kind != TypePattern::Kind::Named) {
        return pattern.kind == TypePattern::Kind::Unit ? TypeId::Bigint : TypeId::String;
    }
    switch (pattern.id) {
        case TypeId::Decimal:
            return Type::decimal(19, 2);
        case TypeId::Array:
            return Type::array(TypeId::String);
        case TypeId::Map:
            return Type::map(TypeId::String, TypeId::String);
        default:
            return pattern.id;
    }
}

std::vector<Value> extremes_of(const TypePattern& pattern) {
    using Int = std::numeric_limits<int32_t>;
    using Long = std::numeric_limits<int64_t>;
    using Real = std::numeric_limits<double>;
    static const std::array items = {Value::string("k"), Value()};
    if (pattern.kind == TypePattern::Kind::Unit) {
        return {Value::bigint(1), Value::bigint(86'400'000)};
    }
    std::vector<Value> values = {Value()};
    const auto add = [&](auto make, auto... inputs) { (values.push_back(make(inputs)), ...); };
    const TypeId kind = type_for(pattern).id();
    const auto whole = [kind](int64_t number) { return Value::whole(kind, number); };
    switch (kind) {
        case TypeId::Boolean:
            add(whole, 0, 1);
            break;
        case TypeId::Time:
            add(whole, 0, 86'399'999);
            break;
        case TypeId::Integer:
        case TypeId::Date:
            add(whole, Int::min(), -1, 0, 2, Int::max());
            break;
        case TypeId::Bigint:
        case TypeId::Timestamp:
            add(whole, Long::min(), 0, Long::max());
            break;
        case TypeId::Double:
            add(Value::real, -Real::infinity(), Real::quiet_NaN(), Real::denorm_min(), Real::max());
            break;
        case TypeId::Decimal:
            add([](int64_t digits) { return Value::decimal(digits, 2); }, Long::min(), 0,
                Long::max());
            break;
        case TypeId::String:
            add(Value::string, "", "😀\xFF", "hex", "UTC", "y z[", "$[\"", "[\"\\");
            break;
        case TypeId::Bytes:
            add(Value::bytes, "", "\xFF\xFF\xFF\xFF");
            break;
        default:
            add([kind](Row row) { return Value::nested(kind, row); }, Row(), Row(items));
    }
    return values;
}

/// Tries the combinations of extreme arguments, or an even spread of them if there are many.
void try_extremes(const Overload& overload) {
    std::vector<Argument> arguments;
    std::vector<std::vector<Value>> choices;
    size_t combinations = 1;
    for (const Parameter& parameter : overload.signature.parameters) {
        const bool is_unit = parameter.type.kind == TypePattern::Kind::Unit;
        arguments.push_back({.form = is_unit ? Argument::Form::Unit : Argument::Form::Value,
                             .type = type_for(parameter.type)});
        combinations *= choices.emplace_back(extremes_of(parameter.type)).size();
    }
    const Resolution resolution = resolve_types(overload, arguments, {});
    const std::vector<std::optional<Value>> constants(arguments.size());
    const auto function = overload.make_scalar({.types = resolution.types,
                                                .constants = constants,
                                                .result = resolution.result,
                                                .settings = {}});
    const TypeId kind =
        overload.signature.name.ends_with("EXPLODE") ? TypeId::Array : resolution.result.id();
    for (size_t combination = 0; combination < combinations;
         combination += combinations > 5000 ? 97 : 1) {
        std::vector<Value> row;
        for (size_t rest = combination; const std::vector<Value>& values : choices) {
            row.push_back(values[rest % values.size()]);
            rest /= values.size();
        }
        Arena arena;
        try {
            const Value result = function->call(row, arena);
            EXPECT_TRUE(result.is_null() || result.kind() == kind);
        } catch (const DataError& error) {
            EXPECT_STRNE(error.what(), "");
        }
    }
}

TEST(ScalarFunctions, GiveTheirTypeOrADataErrorForExtremeArguments) {
    for (const FunctionInfo* function : builtin_functions().all()) {
        if (function->kind == FunctionKind::Aggregate || function->category == "LAMBDA") {
            continue;
        }
        for (const Overload& overload : function->overloads) {
            SCOPED_TRACE(overload.signature.to_string());
            EXPECT_NO_THROW(try_extremes(overload));
        }
    }
}

}  // namespace
}  // namespace weir
