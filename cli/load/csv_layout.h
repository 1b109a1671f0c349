#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/load/cell.h"
#include "cli/load/options.h"

namespace weir::cli::load {

/// Where a CSV file's table is, and what its columns are called.
struct CsvLayout {
    char delimiter = ',';
    /// Of the header, or with none, of the first row.
    size_t line = 1;
    /// By position, up to the last that has one. Those before it may be empty.
    std::vector<std::string> names;
};

/// Works it out from the file's first lines. `known` is the columns of the source, if that exists.
/// Throws Error.
CsvLayout find_layout(std::string_view sample, const Options& options, std::span<const Field> known,
                      const Notes& note);

}  // namespace weir::cli::load
