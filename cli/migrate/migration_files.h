#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "cli/migrate/migrate.h"

namespace weir::cli::migrate {

struct MigrationFile {
    std::string path;
    /// The description in the file's name, with blanks for its underscores.
    std::string name;
};

using MigrationFiles = std::map<int32_t, MigrationFile>;

/// By version. Throws Error for two of one version. A .sql file with another kind of name is left
/// out with a warning.
MigrationFiles list_migrations(const Project& project);

/// MD5, in lower-case hexadecimal.
std::string checksum_of(std::string_view content);

}  // namespace weir::cli::migrate
