#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "server/node.h"

namespace weir {

/// As `Service::insert`. `clock` is the one that stamps records.
void insert_rows(Node& node, const Clock& clock, rest::SqlRequest request,
                 std::span<const std::string> statements, size_t& written);

}  // namespace weir
