#pragma once

#include <string>

#include "app/testing/sql_test.h"

namespace weir::testing {

/// The test that ksql-test-runner's three files make: the statements, then each record of
/// {"inputs": [...]}, and then each topic of {"outputs": [...]} must hold exactly those records.
/// `input_path` may be empty. Throws Error for a file that is not in that form.
Test read_record_test(const std::string& sql_path, const std::string& input_path,
                      const std::string& output_path);

}  // namespace weir::testing
