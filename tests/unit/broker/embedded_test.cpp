#include <future>

#include "broker/embedded/log_files.h"
#include "broker/open.h"
#include "core/text.h"
#include "tests/unit/broker/fixture.h"
#include "tests/unit/state/full_disk.h"

namespace weir {
namespace {

class Embedded : public BrokerFixture {
protected:
    void SetUp() override { open(Backend::Embedded); }

    /// Writes until the cleaner has done something about `condition`.
    void churn_until(const TopicPartition& where,
                     const std::function<bool(const Strings&)>& condition) {
        eventually([&] {
            commit(where, {"filler=" + std::string(300, 'x')});
            Strings records = read_all(where);
            std::erase_if(records, [](const auto& record) { return record.starts_with("filler"); });
            return condition(records);
        });
    }
};

TEST_F(Embedded, KeepsEverythingCommittedAcrossAReopen) {
    const auto where = make_topic("t", 2, {{"max.message.bytes", "777"}});
    const auto deleted = make_topic("deleted");
    commit(where, {"a=1", "b=2", "c=3"});
    commit(deleted, {"old=1"});
    broker_->delete_records({{where, Offset{1}}});
    broker_->delete_topic(deleted.topic);
    write(*writer_, where, {"uncommitted=1"});

    open(Backend::Embedded);
    EXPECT_EQ(broker_->list_topics().size(), 1U);
    EXPECT_EQ(broker_->find_topic(where.topic).value().partitions, 2);
    EXPECT_EQ(broker_->limits(where.topic).record_bytes, 777U);
    EXPECT_EQ(commit(where, {"d=4"}), Offset{4});
    EXPECT_EQ(read_all(where), (Strings{"b=2", "c=3", "d=4"}));
    commit(make_topic("deleted"), {"new=1"});
    EXPECT_EQ(read_all(deleted), Strings{"new=1"});
}

TEST_F(Embedded, IsReadOnlyForAsLongAsTheDiskIsFull) {
    const auto where = make_topic("t");
    Strings stored;
    for (const rlim_t room : {0U, 700U}) {
        stored.push_back(concat("before=", room));
        commit(where, {stored.back()});
        std::string message;
        Strings meanwhile;
        {
            const FullDisk full(room);
            message =
                message_of<StorageError>([&] { commit(where, {"k=" + std::string(999, 'x')}); });
            writer_ = broker_->make_writer({});
            meanwhile = read_all(where);
        }
        EXPECT_TRUE(contains(message, "Free some space"));
        EXPECT_EQ(meanwhile, stored);
    }
    stored.emplace_back("after=1");
    commit(where, {stored.back()});
    open(Backend::Embedded);
    EXPECT_EQ(read_all(where), stored);
}

TEST_F(Embedded, RefusesASecondServer) {
    const std::string log = folder_ + "/data/log";
    EXPECT_TRUE(contains(message_of<Error>([&] { open_broker(settings_, log, clock_); }),
                         "another server is using the embedded log in " + log));
}

TEST_F(Embedded, NamesAFolderThatItCannotMake) {
    const std::string log = folder_ + "/data/log/CURRENT/log";
    EXPECT_TRUE(
        contains(message_of<StorageError>([&] { open_broker(settings_, log, clock_); }), log));
}

TEST_F(Embedded, RefusesANewerFormat) {
    broker_.reset();
    Bytes version;
    put_signed(version, 99);
    embedded::Edit edit;
    edit.put("V", version);
    embedded::LogFiles(folder_ + "/data/log").apply(edit, embedded::Durability::Synced);
    const std::string message = message_of<StorageError>([&] { open(Backend::Embedded); });
    EXPECT_TRUE(contains(message, "the embedded log in " + folder_));
    EXPECT_TRUE(contains(message, "99"));
}

TEST_F(Embedded, ATransactionWithADeletedTopicLeavesNothing) {
    const auto kept = make_topic("a");
    const auto deleted = make_topic("b");
    const auto writer = make_writer();
    write(*writer, kept, {"k=v"});
    write(*writer, deleted, {"k=v"});
    broker_->delete_topic(deleted.topic);
    EXPECT_THROW(writer->commit(nullptr, {}), WriteRefused);
    EXPECT_EQ(end_of(kept), Offset{0});
}

TEST_F(Embedded, ConcurrentTransactionsStayWholeAndInOneOrder) {
    const auto first = make_topic("t", 2);
    const TopicPartition second{first.topic, Partition{1}};
    const auto work = [&](const std::string& id) {
        const auto writer = make_writer(id);
        for (int i = 0; i < 30; ++i) {
            write(*writer, first, {concat(id, '=', i)});
            write(*writer, second, {concat(id, '=', i)});
            writer->commit(nullptr, {});
        }
    };
    auto other = std::async(std::launch::async, work, "a");
    work("b");
    other.get();
    EXPECT_EQ(read_all(first).size(), 60U);
    EXPECT_EQ(read_all(first), read_all(second));
}

TEST_F(Embedded, CompactionKeepsEachKeysLatestAndTombstonesForTheirTime) {
    const auto where = make_topic("t", 1,
                                  {{"cleanup.policy", "compact"},
                                   {"segment.bytes", "1000"},
                                   {"retention.ms", "1"},
                                   {"delete.retention.ms", "5000"}});
    commit(where, {"a=1", "b=1", "c=1", "~=keyless"});
    commit(where, {"a=2", "b=~"});
    commit(where, {"a=3"});
    // The tombstone's time has not started yet, however old it is.
    clock_.advance(100'000);
    churn_until(where, [](const Strings& records) {
        return records == Strings{"c=1", "~=keyless", "b=~", "a=3"};
    });
    Watcher watcher(*broker_);
    EXPECT_EQ(watcher.await_batch(*watcher.open(where, Offset{0}))->records.at(0).offset,
              Offset{2});

    open(Backend::Embedded);
    clock_.advance(5000);
    churn_until(where, [](const Strings& records) {
        return records == Strings{"c=1", "~=keyless", "a=3"};
    });
    EXPECT_EQ(start_of(where), Offset{0});
}

TEST_F(Embedded, CompactionSparesTheLatestRecordsAndGoesOnAfterATrim) {
    const auto where =
        make_topic("t", 1, {{"cleanup.policy", "compact,delete"}, {"segment.bytes", "1000"}});
    broker_->delete_records({{where, commit(where, {"trimmed=" + std::string(500, 'x')})}});
    commit(where, {"a=1", "a=2"});
    churn_until(where, [](const Strings& records) { return records == Strings{"a=2"}; });
    const Offset end = end_of(where);
    EXPECT_EQ(read_all(where, Offset{number(end) - 3}).size(), 3U);
}

TEST_F(Embedded, RetentionGoesByAppendTimeAndOnlyWhereItIsSet) {
    const auto limited = make_topic("limited", 1, {{"retention.ms", "1000000"}});
    const auto unlimited = make_topic("unlimited");
    commit(limited, {"a=1"});
    commit(unlimited, {"a=1"});
    clock_.advance(600'000);
    commit(limited, {"b=2"});
    clock_.advance(600'000);
    commit(limited, {"c=3"});
    eventually([&] { return start_of(limited) != Offset{0}; });
    EXPECT_EQ(read_all(limited), (Strings{"b=2", "c=3"}));

    clock_.advance(100'000'000'000);
    open(Backend::Embedded);
    eventually([&] { return start_of(limited) == Offset{3}; });
    EXPECT_EQ(read_all(unlimited), Strings{"a=1"});
}

}  // namespace
}  // namespace weir
