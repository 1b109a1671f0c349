#pragma once

#include <string_view>

#include "core/value.h"

namespace weir {

class Registry;

/// Declares all the operators below, through the functions that follow it.
void register_operators(Registry& registry);
void register_arithmetic(Registry& registry);
void register_predicates(Registry& registry);
void register_cast(Registry& registry);
void register_nested_operators(Registry& registry);

/// The names under which operators stand in the registry and in plans.
namespace op {

inline constexpr std::string_view add = "+";
/// With one argument, negation.
inline constexpr std::string_view subtract = "-";
inline constexpr std::string_view multiply = "*";
inline constexpr std::string_view divide = "/";
inline constexpr std::string_view modulo = "%";

/// Each is false, never NULL, if a side is NULL. Both sides have one type, but for the precision of
/// a decimal.
inline constexpr std::string_view equal = "=";
inline constexpr std::string_view not_equal = "<>";
inline constexpr std::string_view less = "<";
inline constexpr std::string_view less_or_equal = "<=";
inline constexpr std::string_view greater = ">";
inline constexpr std::string_view greater_or_equal = ">=";

inline constexpr std::string_view is_distinct_from = "IS DISTINCT FROM";
inline constexpr std::string_view is_null = "IS NULL";
inline constexpr std::string_view logical_not = "NOT";
/// The value, and then the list. BETWEEN has no operator: it is bound as two comparisons.
inline constexpr std::string_view in = "IN";
/// The text, the pattern, and the escape character if there is one.
inline constexpr std::string_view like = "LIKE";

/// To the call's type.
inline constexpr std::string_view cast = "CAST";
inline constexpr std::string_view subscript = "[]";
/// A struct, and the position of its field as an INTEGER constant.
inline constexpr std::string_view field = "->";
inline constexpr std::string_view array = "ARRAY";
/// A key, its value, the next key, and so on.
inline constexpr std::string_view map = "MAP";
inline constexpr std::string_view structure = "STRUCT";

/// In ksqlDB, arithmetic, logic and LIKE fail on a NULL, and so does the expression around them.
/// NULLs are too common to throw for, so they return this marked NULL, which never leaves an
/// expression.
inline Value failure() {
    return Value::whole(TypeId::Null, 1);
}

inline bool is_failure(Value value) {
    return value.is_null() && value.as_int() != 0;
}

}  // namespace op
}  // namespace weir
