#include "app/access.h"

#include <gtest/gtest.h>

#include "core/text.h"

namespace weir {
namespace {

/// None of these addresses is bound.
TEST(AccessWarnings, NameWhatIsOpenBeyondLoopback) {
    struct Case {
        const char* listeners;
        const char* method;
        const char* certificates;
        const char* warning;
    };
    const Case cases[] = {
        {"http://127.0.0.1:1, http://127.8.0.1:1", "none", "none", ""},
        {"http://[::1]:1", "none", "none", ""},
        {"http://0.0.0.0:1", "none", "none", "http://0.0.0.0:1 listens beyond loopback without"},
        {"http://127.0.0.1:1,http://[::]:2", "none", "none", "http://[::]:2 listens beyond"},
        {"https://0.0.0.0:1", "none", "requested", "https://0.0.0.0:1 listens beyond"},
        {"https://0.0.0.0:1,http://0.0.0.0:2", "none", "required", "http://0.0.0.0:2 listens"},
        {"https://0.0.0.0:1", "none", "required", ""},
        {"https://0.0.0.0:1", "BASIC", "none", ""},
        {"http://0.0.0.0:1", "BASIC", "none", "http://0.0.0.0:1 takes passwords without TLS"},
    };
    for (const Case& each : cases) {
        Settings settings;
        settings.set("listeners", each.listeners);
        settings.set("authentication.method", each.method);
        settings.set("ssl.client.authentication", each.certificates);
        const std::string warnings = join(access_warnings(settings), "\n");
        EXPECT_TRUE(warnings.starts_with(each.warning)) << warnings;
        EXPECT_EQ(warnings.empty(), *each.warning == '\0') << each.listeners;
    }
}

}  // namespace
}  // namespace weir
