#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/migrate/migrate.h"

namespace weir {

/// What the command line gives `weir migrate`.
struct MigrateArguments {
    /// "apply", "info" and so on.
    std::string command;
    std::string config_path;
    std::string headers_path;
    /// Of new-project.
    std::string folder;
    std::string url;
    /// Of create.
    std::string description;
    std::optional<int32_t> version;
    cli::migrate::ApplyOptions apply;
};

/// Returns the exit status, or throws Error.
int run_migrate(const MigrateArguments& arguments);

}  // namespace weir
