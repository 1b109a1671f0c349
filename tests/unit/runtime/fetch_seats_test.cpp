#include "runtime/fetch_seats.h"

#include <gtest/gtest.h>

namespace weir {
namespace {

using std::chrono::seconds;

struct FetchSeatsTest : testing::Test {
    FetchSeats seats{1};
    int evictions = 0;
    FetchSeats::Ticket first{seats, [this] { ++evictions; }};
    FetchSeats::Ticket second{seats, [] {}};
    FetchSeats::Instant start;
};

TEST_F(FetchSeatsTest, ATurnEndsOnlyWhileAnotherWaits) {
    EXPECT_TRUE(first.admit());
    first.note_delivery(start);
    EXPECT_FALSE(seats.rotate(start + seconds(5)));
    EXPECT_FALSE(second.admit());
    EXPECT_TRUE(seats.rotate(start + seconds(5)));
    EXPECT_EQ(evictions, 1);
    EXPECT_FALSE(first.admit());
    EXPECT_TRUE(second.admit());
}

TEST_F(FetchSeatsTest, ASlowConnectionGetsLongerButNotForEver) {
    EXPECT_TRUE(first.admit());
    EXPECT_FALSE(second.admit());
    EXPECT_FALSE(seats.rotate(start));
    EXPECT_FALSE(seats.rotate(start + seconds(5)));
    EXPECT_TRUE(seats.rotate(start + seconds(10)));
}

TEST_F(FetchSeatsTest, APartitionThatIsNotReadLosesItsSeat) {
    EXPECT_TRUE(first.admit());
    for (int round = 0; round < 100 && !second.admit(); ++round) {
        seats.rotate(start);
    }
    EXPECT_TRUE(second.admit());
    EXPECT_FALSE(seats.is_contended());
}

}  // namespace
}  // namespace weir
