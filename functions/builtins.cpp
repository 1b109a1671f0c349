#include "functions/builtins.h"

#include "functions/families.h"
#include "functions/operators/operators.h"
#include "functions/registry.h"

namespace weir {

const Registry& builtin_functions() {
    static const Registry builtins = [] {
        Registry registry;
        register_operators(registry);

        registry.category("MATHEMATICAL");
        register_math_functions(registry);
        register_rounding_functions(registry);
        registry.category("CONDITIONAL");
        register_conditional_functions(registry);
        registry.category("STRING");
        register_string_functions(registry);
        register_mask_functions(registry);
        register_bytes_functions(registry);
        registry.category("REGULAR EXPRESSION");
        register_regex_functions(registry);
        registry.category("JSON");
        register_json_functions(registry);
        registry.category("URL");
        register_url_functions(registry);
        registry.category("DATE / TIME");
        register_datetime_functions(registry);
        registry.category("ARRAY");
        register_array_functions(registry);
        registry.category("MAP");
        register_map_functions(registry);
        registry.category("LAMBDA");
        register_lambda_functions(registry);
        registry.category("TABLE");
        register_table_functions(registry);

        registry.category("AGGREGATE");
        register_total_aggregates(registry);
        register_ranking_aggregates(registry);
        register_statistics_aggregates(registry);
        register_by_offset_aggregates(registry);
        register_collecting_aggregates(registry);
        register_count_distinct(registry);
        return registry;
    }();
    return builtins;
}

}  // namespace weir
