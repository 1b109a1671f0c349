#pragma once

#include <span>
#include <string>

#include "cli/load/options.h"

namespace weir {

/// A flag that `weir load` and `weir run` share.
struct LoadFlag {
    const char* group;
    const char* name;
    /// What help calls its value. Empty if it takes none.
    const char* value;
    const char* help;
    /// Throws Error, with a message that goes on from the flag's name.
    void (*apply)(cli::load::Options& options, const std::string& value);
};

std::span<const LoadFlag> load_flags();

}  // namespace weir
