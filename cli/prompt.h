#pragma once

#include "cli/console.h"
#include "cli/session.h"

namespace weir::cli {

/// Runs what is typed until `exit` or the end of input. An error ends only its own line.
void run_prompt(Session& session, Console& console);

}  // namespace weir::cli
