#include "runtime/watermark.h"

#include <gtest/gtest.h>

namespace weir {
namespace {

class WatermarkTest : public testing::Test, public Clock {
public:
    int64_t now() const override { return wall_time; }

    int64_t wall_time = 1'000'000;
    Settings settings;
    Watermark watermark{3, {}, settings, *this};
};

TEST_F(WatermarkTest, FollowsTheSlowestLaneAndNeverGoesBack) {
    watermark.observe(0, 50);
    watermark.observe(1, 20);
    EXPECT_EQ(watermark.value(), no_time);
    watermark.observe(2, 30);
    EXPECT_EQ(watermark.value(), 20);

    watermark.report(1, {.time = 20, .idle = true});
    EXPECT_EQ(watermark.value(), 30);
    watermark.observe(1, 21);
    EXPECT_EQ(watermark.value(), 30);
}

TEST_F(WatermarkTest, TakesTheHighestTimeWhenAllAreIdle) {
    watermark.report(0, {.time = 50, .idle = true});
    watermark.report(1, {.time = 20, .idle = true});
    watermark.report(2, {.idle = true});
    EXPECT_EQ(watermark.value(), 50);
}

TEST_F(WatermarkTest, TheFirstLaneToWakeWaitsForTheOthers) {
    for (size_t lane = 0; lane < 3; ++lane) {
        watermark.report(lane, {.time = 10, .idle = true});
    }
    watermark.observe(0, 900);
    watermark.observe(1, 500);
    EXPECT_FALSE(watermark.refresh());
    EXPECT_EQ(watermark.value(), 10);

    wall_time += 3000;
    EXPECT_TRUE(watermark.refresh());
    EXPECT_EQ(watermark.value(), 500);
}

TEST_F(WatermarkTest, GoesOnFromWhatWasSaved) {
    watermark.observe(0, 50);
    watermark.observe(1, 20);
    watermark.report(2, {.time = 5, .idle = true, .at_end = true});

    const Watermark loaded(3, watermark.save(), settings, *this);
    EXPECT_EQ(loaded.value(), 20);
    EXPECT_EQ(loaded.lanes(), watermark.lanes());
}

}  // namespace
}  // namespace weir
