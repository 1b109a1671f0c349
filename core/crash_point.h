#pragma once

#include <string_view>

namespace weir {

/// Lets a test kill the server at an exact place. With WEIR_CRASH_AT=name:N in the environment, the
/// Nth call with that name ends the process with SIGKILL.
void crash_point(std::string_view name);

}  // namespace weir
