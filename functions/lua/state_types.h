#pragma once

#include <string>

#include "functions/routine.h"

namespace weir {

/// Of all that the variable holds, as one SQL value: its own type, an ARRAY or a MAP.
Type whole_type(const StateVariable& variable);

/// As it is declared: "LIST<STRING>" and so on.
std::string declared_type(const StateVariable& variable);

}  // namespace weir
