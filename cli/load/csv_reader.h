#pragma once

#include <memory>

#include "cli/load/csv_layout.h"
#include "cli/load/row_reader.h"

namespace weir::cli::load {

/// The layout and the options outlive the reader.
std::unique_ptr<RowReader> make_csv_reader(Chunks chunks, const CsvLayout& layout,
                                           const Options& options);

}  // namespace weir::cli::load
