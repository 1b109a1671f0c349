#include <algorithm>

#include "core/text.h"
#include "core/value_order.h"
#include "functions/families.h"
#include "functions/registry.h"
#include "functions/widening.h"

namespace weir {
namespace {

Type widest(std::span<const Type> arguments) {
    Type type = arguments[0];
    for (const Type& argument : arguments) {
        type = common_type(type, argument).value_or(type);
    }
    return type;
}

/// One overload for each type, and not one for all, because ksqlDB's result types follow from that.
void register_extreme(Registry& registry, std::string_view name, std::string_view description,
                      int direction) {
    const auto extreme = [direction](Value best, Rest others) {
        for (const Value other : others.values) {
            if (!other.is_null() &&
                (best.is_null() || compare_values(other, best) * direction > 0)) {
                best = other;
            }
        }
        return best;
    };
    for (const std::string_view type : {"INTEGER", "BIGINT", "DECIMAL", "DOUBLE", "STRING", "BYTES",
                                        "DATE", "TIME", "TIMESTAMP"}) {
        registry.scalar(concat(name, "(first ", type, ", others ", type, "...) -> ", type),
                        description, extreme, widest);
    }
}

}  // namespace

void register_conditional_functions(Registry& registry) {
    registry.scalar("COALESCE(first T, others T...) -> T", "The first argument that is not NULL.",
                    [](Value first, Rest others) {
                        const auto found = std::ranges::find(others.values, false, &Value::is_null);
                        return first.is_null() && found != others.values.end() ? *found : first;
                    });
    registry.scalar("IFNULL(value T, fallback T) -> T",
                    "The value, or the fallback if the value is NULL.",
                    [](Value value, Value fallback) { return value.is_null() ? fallback : value; });
    registry.scalar("NULLIF(value T, unwanted T) -> T",
                    "The value, or NULL if it equals the unwanted one.",
                    [](Value value, Value unwanted) {
                        return equal_values(value, unwanted) ? Value() : value;
                    });
    registry.scalar("AS_VALUE(column T) -> T",
                    "A copy of a key column that goes into the record's value.",
                    [](Value value) { return value; });

    register_extreme(registry, "GREATEST", "The highest argument that is not NULL.", 1);
    register_extreme(registry, "LEAST", "The lowest argument that is not NULL.", -1);
}

}  // namespace weir
