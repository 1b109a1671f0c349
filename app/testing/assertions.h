#pragma once

#include <map>
#include <string>

#include "app/testing/test_server.h"

namespace weir::testing {

/// The ASSERT statements of one run. Each throws Mismatch if it does not hold, and SqlError if it
/// makes no sense.
class Assertions {
public:
    explicit Assertions(TestServer& server) : server_(server) {}

    /// Compares the listed columns with the first record of the source's topic that no earlier
    /// assertion has taken.
    void check(const ast::AssertValues& statement);
    void check(const ast::AssertSource& statement);

    /// Call it when a source's topic is deleted, so that a new one is read from its start.
    void forget_deleted_topics();

private:
    TestServer& server_;
    /// How many records of each topic have been compared.
    std::map<std::string, size_t> taken_;
};

}  // namespace weir::testing
