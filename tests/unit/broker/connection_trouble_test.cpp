#include "broker/kafka/connection_trouble.h"

#include <gtest/gtest.h>

namespace weir::kafka {
namespace {

TEST(ConnectionTrouble, BlamesNeitherTheVersionNorSettingsThatHaveWorked) {
    constexpr const char* stalled =
        "kafka:9092/1: ApiVersionRequest failed: Local: Timed out: probably due to broker version "
        "< 0.10 (see api.version.request configuration)";
    constexpr const char* closed =
        "kafka:9092/1: Disconnected while requesting ApiVersion: might be caused by incorrect "
        "security.protocol configuration (connecting to a SSL listener?)";
    EXPECT_EQ(plain_trouble(stalled, true),
              "kafka:9092/1: the broker takes connections but does not answer");
    EXPECT_EQ(plain_trouble(closed, true),
              "kafka:9092/1: the connection was closed before the broker answered");
    EXPECT_TRUE(plain_trouble(closed, false).ends_with("security.protocol fits its listener"));
    EXPECT_EQ(plain_trouble("Connection refused", true), "Connection refused");
}

}  // namespace
}  // namespace weir::kafka
