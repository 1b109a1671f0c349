#pragma once

#include <span>

#include "core/value.h"

namespace weir {

/// Makes a map of keys and values in place. Of two equal keys, the later one's value stays.
Value make_map(std::span<Value> pairs);

}  // namespace weir
