#pragma once

#include <string>
#include <string_view>

#include "cli/console.h"
#include "cli/load/disk_file.h"
#include "cli/load/options.h"
#include "net/client.h"

namespace weir::cli::load {

/// A job whose file is open.
struct OpenJob {
    /// Throws Error.
    explicit OpenJob(const Job& job);

    /// As the server has it.
    std::string source;
    /// What messages call the file.
    std::string label;
    DiskFile file;
};

/// Creates the stream if there is none, checks every row, and only then writes them, in the file's
/// order. Throws Error, which says how many rows were loaded.
void load_file(const OpenJob& job, const Options& options, net::Client& client, Console& console);

/// A name as SQL reads it: in upper case, unless it is quoted.
std::string source_name(std::string_view written);

}  // namespace weir::cli::load
