#pragma once

namespace weir {

class Registry;

/// Every operator and function that weir comes with.
const Registry& builtin_functions();

}  // namespace weir
