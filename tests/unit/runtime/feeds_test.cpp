#include "runtime/feeds.h"

#include <cstdlib>
#include <filesystem>

#include <gtest/gtest.h>

#include "broker/open.h"

namespace weir {
namespace {

class FeedsTest : public testing::Test {
public:
    FeedsTest() { broker->create_topic({.name = where.topic}); }

    ~FeedsTest() override {
        feeds.reset();
        broker.reset();
        std::filesystem::remove_all(folder);
    }

    static std::string make_folder() {
        std::string path = testing::TempDir() + "weir-feeds-XXXXXX";
        return mkdtemp(path.data());
    }

    void append() const {
        const auto writer = broker->make_writer({});
        const Record record{.value = "x", .timestamp = 1};
        writer->write(where, {&record, 1});
        writer->commit(nullptr, {});
    }

    struct Follower {
        Follower(FeedsTest& test, int64_t from)
            : subscription(*test.feeds, test.where, Offset{from}), next(from) {}

        void drain() {
            while (const auto batch = subscription.next()) {
                last = batch;
                for (const Record& record : batch->records) {
                    if (number(record.offset) >= next) {
                        EXPECT_EQ(number(record.offset), next++);
                    }
                }
            }
        }

        Subscription subscription;
        int64_t next;
        std::shared_ptr<const RecordBatch> last;
    };

    const TopicPartition where{"events"};
    const std::string folder = make_folder();
    std::unique_ptr<Broker> broker = open_broker({}, folder, system_clock());
    std::optional<Feeds> feeds{std::in_place, *broker, [] {}};
};

TEST_F(FeedsTest, ReadersThatMeetAtTheEndShareTheirBatches) {
    append();
    append();
    Follower ahead(*this, 2);
    Follower behind(*this, 0);
    ahead.drain();
    behind.drain();

    append();
    ahead.drain();
    behind.drain();
    EXPECT_EQ(behind.next, 3);
    EXPECT_EQ(ahead.last, behind.last);
}

TEST_F(FeedsTest, OneThatDoesNotReadHoldsUpNoOtherAndMissesNothing) {
    Follower eager(*this, 0);
    Follower slow(*this, 0);
    slow.drain();
    for (int i = 0; i < 30; ++i) {
        append();
        eager.drain();
    }
    EXPECT_EQ(eager.next, 30);
    slow.drain();
    EXPECT_EQ(slow.next, 30);
}

TEST_F(FeedsTest, ReadersFromManyPlacesAreAllServed) {
    for (int i = 0; i < 10; ++i) {
        append();
    }
    std::list<Follower> followers;
    for (int64_t from = 9; from >= 0; --from) {
        followers.emplace_back(*this, from).drain();
    }
    append();
    for (Follower& follower : followers) {
        follower.drain();
        EXPECT_EQ(follower.next, 11);
    }
}

}  // namespace
}  // namespace weir
