#pragma once

#include <string>

namespace weir {

/// weir's own release, such as "1.2.3".
std::string version();

}  // namespace weir
