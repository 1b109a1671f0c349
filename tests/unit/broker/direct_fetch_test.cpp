#include "broker/kafka/direct_fetch.h"

#include <algorithm>

#include "broker/open.h"
#include "broker/read_range.h"
#include "core/text.h"
#include "tests/unit/broker/fixture.h"

namespace weir::kafka {
namespace {

std::string describe(const Record& record) {
    std::string text = concat(number(record.offset), ' ', show(record), '@', record.timestamp);
    for (const Header& header : record.headers) {
        text += concat(' ', header.key, ':', header.value.value_or("~"));
    }
    return text;
}

class KafkaDirect : public BrokerFixture {
protected:
    void SetUp() override {
        settings_.set("linger.ms", "1");
        open(Backend::Kafka);
    }

    Strings read_directly(const TopicPartition& where, Offset from) {
        Cluster cluster(settings_);
        const Handle client = cluster.connect(Role::Admin, cluster.config(Role::Admin, {}));
        const Metadata metadata = cluster.metadata(
            client.get(), topic_handle(client.get(), where.topic).get(), cluster.deadline());
        SocketWatcher watcher;
        DirectFetch fetch(cluster, watcher, leader_of(*metadata, where.partition), where, from, {});
        Strings seen;
        eventually([&] {
            const auto fetched = fetch.poll();
            for (const auto& batch : fetched.value_or(Fetched{}).batches) {
                std::ranges::transform(batch->records, std::back_inserter(seen), describe);
            }
            return fetched && !fetched->more;
        });
        return seen;
    }

    Strings read_with_librdkafka(const TopicPartition& where, Offset from) {
        Settings settings = settings_;
        settings.set("check.crcs", "true");
        EXPECT_FALSE(allows_direct_fetch(Cluster(settings)));
        const auto broker = open_broker(settings, "", clock_);
        Strings seen;
        RangeReader(*broker).read({where, from, end_of(where)}, [&](auto records, Offset) {
            std::ranges::transform(records, std::back_inserter(seen), describe);
            return true;
        });
        return seen;
    }
};

TEST_F(KafkaDirect, SeesWhatLibrdkafkaSees) {
    for (const std::string stamp : {"CreateTime", "LogAppendTime"}) {
        const auto where = make_topic(stamp, 1, {{"message.timestamp.type", stamp}});
        const std::vector<Header> headers = {{"a", "1"}, {"a", ""}, {"", {}}};
        const std::vector<Record> odd = {{.value = "", .timestamp = 9000, .headers = headers},
                                         {.key = "", .timestamp = 3}};
        const auto send = [&](Writer& writer, const std::string& key, size_t size) {
            const Offset before = end_of(where);
            write(writer, where, Strings(1500, key + "=" + std::string(size, 'x')));
            writer.write(where, odd);
            eventually([&] { return number(end_of(where)) >= number(before) + 1502; });
        };
        // One producer commits and then aborts, over several fetches and around another's commit.
        auto fickle = make_writer(stamp + "-fickle");
        const auto steady = make_writer(stamp + "-steady");
        send(*fickle, "kept", 5);
        fickle->commit(nullptr, {});
        send(*fickle, "aborted", 900);
        send(*steady, "kept", 400);
        steady->commit(nullptr, {});
        send(*fickle, "aborted", 5);
        fickle.reset();
        // The same producer id again, which must not count as aborted.
        fickle = make_writer(stamp + "-fickle");
        send(*fickle, "kept", 5);
        fickle->commit(nullptr, {});

        for (const Offset from : {Offset{0}, Offset{700}, Offset{2000}}) {
            const Strings expected = read_with_librdkafka(where, from);
            EXPECT_GE(expected.size(), 3004U);
            EXPECT_TRUE(read_directly(where, from) == expected) << stamp << number(from);
        }
    }
}

TEST_F(KafkaDirect, LeavesAllButThePlainCaseToLibrdkafka) {
    settings_.set("compression.type", "lz4");
    open(Backend::Kafka);
    const auto where = make_topic("t");
    Strings records;
    for (uint64_t i = 0; i < 60'000; ++i) {
        records.push_back(concat(i * 0x9e3779b97f4a7c15U, "=value value value"));
    }
    commit(where, records);
    EXPECT_TRUE(
        contains(message_of<Error>([&] { read_directly(where, Offset{0}); }), "compression"));
    EXPECT_TRUE(
        contains(message_of<Error>([&] { read_directly(where, Offset{99'999}); }), "error code 1"));
    EXPECT_TRUE(read_all(where) == records);
}

}  // namespace
}  // namespace weir::kafka
