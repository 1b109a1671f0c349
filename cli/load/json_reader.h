#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cli/load/row_reader.h"
#include "core/arena.h"

namespace weir::cli::load {

bool looks_like_json(std::string_view sample);

/// For an array of objects, an object on each line, or objects over several lines one after
/// another. `sample` is the start of the text, and tells which.
std::unique_ptr<RowReader> make_json_reader(Chunks chunks, std::string_view sample);

/// Exactly one JSON value. The cell lives in the arena. Throws DataError.
Cell read_json(std::string_view text, Arena& arena);

/// An Array or an Object as JSON with no blanks.
std::string compact_json(const Cell& cell, Arena& arena);

}  // namespace weir::cli::load
