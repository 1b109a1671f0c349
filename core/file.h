#pragma once

#include <string>

namespace weir {

/// Throws Error with the path and the cause.
std::string read_file(const std::string& path);

}  // namespace weir
