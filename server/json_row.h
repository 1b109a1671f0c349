#pragma once

#include <span>
#include <string_view>

#include "core/arena.h"
#include "core/value.h"

namespace weir {

/// Reads a row of /inserts-stream: a JSON object whose members name some of `columns`. Unlike a
/// topic's decoder it refuses an unknown name, and a value that does not fit. Throws DataError.
Row read_json_row(std::string_view text, std::span<const Field> columns, Arena& arena);

}  // namespace weir
