#pragma once

#include <string>
#include <string_view>

#include "rest/entity.h"

namespace weir::rest {

/// A name as clients write it in JSON: in any case, or exact between backticks or double quotes.
std::string name_in_json(std::string_view text);

/// The INSERT ... VALUES for a row given as a JSON object. Throws Error if that is malformed or
/// names an unknown column. Whether values fit their types is left to the statement.
std::string insert_statement(const SourceDescription& target, std::string_view row);

}  // namespace weir::rest
