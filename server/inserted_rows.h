#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "server/node.h"

namespace weir {

/// As `Service::insert`. `clock` is the one that stamps records.
void insert_rows(Node& node, const Clock& clock, const rest::SqlRequest& request,
                 std::span<const std::string> rows, bool dry_run, size_t& written);

}  // namespace weir
