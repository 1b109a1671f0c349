#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/testing/test_server.h"

namespace weir::testing {

struct Test {
    std::string name;
    /// Plays the test on a fresh server. Throws Error, which starts with the place, if it fails.
    std::function<void(TestServer&)> play;
};

/// The tests of a file in ksqlDB's SQL test format. Throws Error for a bad directive.
std::vector<Test> read_sql_tests(const std::string& path);

/// Runs each statement of a file, ASSERTs too.
void play_script(TestServer& server, const std::string& path);

}  // namespace weir::testing
