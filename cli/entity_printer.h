#pragma once

#include <string_view>

#include "cli/console.h"

namespace weir::cli {

/// Prints a reply from /ksql. Throws Error for what is not such a reply.
void print_entities(Console& console, std::string_view body);

}  // namespace weir::cli
