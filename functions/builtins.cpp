#include "functions/builtins.h"

#include "functions/operators/operators.h"
#include "functions/registry.h"

namespace weir {

const Registry& builtin_functions() {
    static const Registry builtins = [] {
        Registry registry;
        register_operators(registry);
        return registry;
    }();
    return builtins;
}

}  // namespace weir
