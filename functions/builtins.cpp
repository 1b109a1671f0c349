#include "functions/builtins.h"

#include "functions/families.h"
#include "functions/operators/operators.h"
#include "functions/registry.h"

namespace weir {

const Registry& builtin_functions() {
    static const Registry builtins = [] {
        Registry registry;
        register_operators(registry);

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
