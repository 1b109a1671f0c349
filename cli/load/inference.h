#pragma once

#include <string>
#include <vector>

#include "cli/load/survey.h"

namespace weir::cli::load {

/// The columns that hold every value of the file without loss. A column called ROWTIME is left out,
/// since it stamps the records. Throws Error if there is none.
std::vector<Field> infer_columns(const Survey& survey, const Options& options, const Notes& note);

/// A type as people write it, with backticks only where they are needed.
std::string sql_type(const Type& type);

}  // namespace weir::cli::load
