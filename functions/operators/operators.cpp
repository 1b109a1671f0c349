#include "functions/operators/operators.h"

namespace weir {

void register_operators(Registry& registry) {
    register_arithmetic(registry);
    register_predicates(registry);
    register_cast(registry);
    register_nested_operators(registry);
}

}  // namespace weir
