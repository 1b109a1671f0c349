#include <gtest/gtest.h>

#include "planner/settings.h"
#include "runtime/settings.h"
#include "server/deployment.h"
#include "server/record_printer.h"

namespace weir {
namespace {

CommandRecord create_stream() {
    return {.statement = "CREATE STREAM s (n INT) WITH (KAFKA_TOPIC='in', VALUE_FORMAT='JSON');",
            .topics = {{"in", TopicInfo{"in", 3, 1}}}};
}

CommandRecord copy_stream(const std::string& sink, const std::string& id) {
    return {.statement = "CREATE STREAM " + sink + " AS SELECT * FROM s;",
            .topics = {{"in", TopicInfo{"in", 3, 1}}, {sink, std::nullopt}},
            .query = {{id, UINT64_MAX, {{{"in", Partition{2}}, Offset{40}}}}}};
}

TEST(CommandRecord, KeepsAllThatWasResolved) {
    const CommandRecord record = copy_stream("A", "CSAS_A_0");
    const CommandRecord read = decode_command(encode_command(record));
    EXPECT_EQ(read.query, record.query);
    EXPECT_EQ(encode_command(read), encode_command(record));
}

TEST(CommandRecord, RefusesWhatItCannotRead) {
    for (const char* bytes : {"", "[]", R"({"version":1})", R"({"version":2})"}) {
        EXPECT_THROW(decode_command(bytes), StorageError) << bytes;
    }
}

TEST(CommandRecord, PinsWhatDecidesMeaningAndLeavesTuningToTheServer) {
    Settings first;
    first.set("ksql.output.topic.name.prefix", "old_");
    first.set("commit.interval.ms", "5");
    first.set("sasl.password", "hunter2");
    Settings request;
    request.set("cache.max.bytes.buffering", "7");
    CommandRecord record;
    record_settings(record, first, request);
    EXPECT_EQ(encode_command(record).find("hunter2"), std::string::npos);

    Settings later;
    later.set("ksql.output.topic.name.prefix", "new_");
    later.set("ksql.persistence.default.format.key", "JSON");
    later.set("commit.interval.ms", "9");
    later.set("cache.max.bytes.buffering", "8");
    record.defaults["ksql.persistence.wrap.single.values"] = "false";  // as in another release
    const Settings settings = recorded_settings(record, later);
    EXPECT_EQ(settings.text(setting::output_topic_prefix), "old_");
    EXPECT_FALSE(settings.is_set(setting::default_key_format));
    EXPECT_FALSE(settings.flag(setting::wrap_single_values));
    EXPECT_EQ(settings.number(setting::commit_interval), 9);
    EXPECT_EQ(settings.number(setting::cache_bytes), 7);
}

TEST(Deployment, IsRebuiltFromRecordsAlone) {
    Deployment deployment = replay({}, create_stream(), {});
    deployment = replay(deployment, copy_stream("A", "CSAS_A_0"), {});
    deployment = replay(deployment, {.statement = "PAUSE csas_a_0;"}, {});
    EXPECT_EQ(deployment.catalog.find_source("A")->topic.partitions, 3);
    EXPECT_TRUE(deployment.queries.at("CSAS_A_0").paused);
    EXPECT_EQ(deployment.queries.at("CSAS_A_0").spec->incarnation, UINT64_MAX);
    EXPECT_TRUE(replay(deployment, {.statement = "TERMINATE ALL;"}, {}).queries.empty());
}

TEST(Deployment, NeverGivesAQueryAnotherId) {
    const Deployment start = replay({}, create_stream(), {});
    const CommandRecord second = copy_stream("B", "CSAS_B_1");
    EXPECT_THROW(replay(start, second, {}), Error);
    const Deployment skipped = pass_over(start, copy_stream("A", "CSAS_A_0"));
    EXPECT_TRUE(replay(skipped, second, {}).queries.contains("CSAS_B_1"));
}

TEST(RecordPrinter, NarrowsItsGuessAndSaysWhenItChanges) {
    Bytes windowed = "k";
    put_big_endian(windowed, 5000);
    RecordPrinter printer(nullptr);
    std::vector<std::string> lines;
    printer.print({windowed, "{\"a\":\n1}", 1}, Partition{2}, lines);
    printer.print({std::nullopt, "\x1B[m", -1}, Partition{0}, lines);
    EXPECT_EQ(
        lines,
        (std::vector<std::string>{
            "Key format: HOPPING(KAFKA_STRING) or TUMBLING(KAFKA_STRING)",
            "Value format: JSON or KAFKA_STRING or KAFKA_BIGINT or KAFKA_DOUBLE",
            R"(rowtime: 1970/01/01 00:00:00.001 Z, key: [k@5000/-], value: {"a": 1}, partition: 2)",
            "Value format: MIXED, or one that weir does not know",
            R"(rowtime: N/A, key: <null>, value: \x1B[m, partition: 0)"}));
}

}  // namespace
}  // namespace weir
