#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "core/text.h"
#include "tests/unit/planner/planning.h"

namespace weir {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

/// The lines of a plan that start with `word`, without it.
std::string lines(const plan::Step& root, std::string_view word) {
    const std::string text = explain(root);
    std::vector<std::string> found;
    for (const std::string_view line : split(text, '\n')) {
        if (trim(line).starts_with(word)) {
            found.emplace_back(trim(trim(line).substr(word.size())));
        }
    }
    return join(found, "; ");
}

std::shared_ptr<const plan::Step> plan_of(std::string_view statement) {
    return Planning().run(statement).start->root;
}

TEST(Plans, ExplainShowsEachStepOfAWindowedAggregation) {
    EXPECT_EQ(explain(*plan_of("CREATE TABLE t AS SELECT item, MAX(price) AS top FROM sales "
                               "WINDOW TUMBLING (SIZE 1 HOUR) WHERE note IS NULL GROUP BY item;")),
              "Write topic 'T' (key KAFKA, value JSON)\n"
              "  Project MAX(SALES.PRICE)\n"
              "    Aggregate MAX(SALES.PRICE) in 'aggregate'\n"
              "      Repartition 'group-by' into 4, by the key as KAFKA\n"
              "        Group by SALES.ITEM in TUMBLING (SIZE 1 HOUR, RETENTION 1 DAY, GRACE PERIOD "
              "23 HOURS)\n"
              "          Filter (SALES.NOTE IS NULL)\n"
              "            Read stream SALES from topic 'sales' (key KAFKA, value JSON): "
              "SALES.ITEM, SALES.PRICE, SALES.NOTE\n");
}

TEST(Plans, OnlyASideWithTheWrongKeyOrKeyFormatIsRepartitioned) {
    for (const auto& [select, repartitions] : Pairs{
             {"TABLE t AS SELECT shop, COUNT(*) FROM sales GROUP BY sales.shop", ""},
             {"STREAM t AS SELECT * FROM sales PARTITION BY item", ""},
             {"STREAM t AS SELECT * FROM sales s JOIN refunds r WITHIN 1 DAY ON s.shop = r.shop",
              ""},
             {"STREAM t AS SELECT * FROM sales JOIN items ON item = id",
              "'join-ITEMS-left' into 4, by the key as JSON"},
             {"STREAM t AS SELECT * FROM sales s JOIN shops p ON s.shop = p.shop",
              "'join-SHOPS-right' into 4, by the key as KAFKA"},
             {"TABLE t AS SELECT id, COUNT(*) FROM sales JOIN items ON item = id GROUP BY id",
              "'join-ITEMS-left' into 4, by the key as JSON"},
             {"TABLE t AS SELECT * FROM items JOIN makers m ON maker = m.id",
              "'join-MAKERS-responses' into 4, by the key as JSON; "
              "'join-MAKERS-subscriptions' into 2, by the key as JSON"},
         }) {
        EXPECT_EQ(lines(*plan_of("CREATE " + select + ";"), "Repartition"), repartitions) << select;
    }
}

TEST(Plans, ATableIsStoredOnceAndOnlyWhereItsRowsAreNeeded) {
    EXPECT_EQ(lines(*plan_of("CREATE TABLE t AS SELECT id, name FROM items;"), "Store rows in"),
              "'table-ITEMS'");
    EXPECT_EQ(
        lines(*plan_of("CREATE TABLE t AS SELECT * FROM items JOIN makers m ON maker = m.id;"),
              "Store rows in"),
        "'result'");
    EXPECT_EQ(lines(*plan_of("CREATE STREAM t AS SELECT * FROM sales JOIN items ON item = id;"),
                    "Store rows in"),
              "");
    EXPECT_EQ(lines(*Planning().query("SELECT * FROM items EMIT CHANGES;").root, "Store rows in"),
              "");
}

TEST(Plans, AStreamIsPrunedAndAStoredTableIsNot) {
    const auto root =
        plan_of("CREATE STREAM t AS SELECT id, price FROM sales JOIN items ON item = id;");
    EXPECT_TRUE(lines(*root, "Read stream").ends_with(": SALES.ITEM, SALES.PRICE"));
    EXPECT_TRUE(
        lines(*root, "Read table").ends_with(": ITEMS.ID, ITEMS.ROWTIME, ITEMS.NAME, ITEMS.MAKER"));
    // The join column is in the key by then, so only the price crosses the repartition.
    EXPECT_EQ(lines(*root, "Project"), "SALES.PRICE; SALES.PRICE");
}

TEST(Plans, ASinkTakesItsTopicSettingsFromItsSourceAndItsWindow) {
    Planning planning;
    const Command command = planning.run(
        "CREATE TABLE t AS SELECT shop, COUNT(*) FROM sales WINDOW TUMBLING (SIZE 1 HOUR, "
        "RETENTION 30 DAYS) GROUP BY shop;");
    const TopicSpec topic = command.create_topic.value_or(TopicSpec{});
    EXPECT_EQ(command.start->id, "CTAS_T_0");
    EXPECT_EQ(topic.partitions, 4);
    EXPECT_EQ(topic.replicas, 3);
    EXPECT_EQ(topic.config,
              (std::map<std::string, std::string>{{"cleanup.policy", "compact,delete"},
                                                  {"retention.ms", "2592000000"}}));
    EXPECT_EQ(planning.run("DROP TABLE t;").terminate, std::vector<std::string>{"CTAS_T_0"});
    EXPECT_EQ(planning.run("CREATE STREAM t2 AS SELECT * FROM sales;").start->id, "CSAS_T2_1");
}

TEST(Plans, AOneShotAggregateShowsItsWindowAndKeepsEveryRow) {
    const TransientQuery query = Planning().query(
        "SELECT item, COUNT(*) AS n FROM sales GROUP BY item WINDOW TUMBLING (SIZE 1 HOUR);");
    EXPECT_EQ(query.kind, TransientQuery::Kind::OneShot);
    EXPECT_EQ(Type::structure(std::get<plan::Deliver>(query.root->action).columns).to_string(),
              "STRUCT<`ITEM` INTEGER, `WINDOWSTART` BIGINT, `WINDOWEND` BIGINT, `N` BIGINT>");
    EXPECT_EQ(query.is_key, (std::vector{true, true, true, false}));
    EXPECT_EQ(lines(*query.root, "Group by"), "SALES.ITEM in TUMBLING (SIZE 1 HOUR)");
}

TEST(Plans, APullQueryReadsOnlyWhatItsConditionCanPass) {
    Planning planning;
    planning.run(
        "CREATE TABLE t WITH (KEY_FORMAT='JSON') AS SELECT item, shop, COUNT(*) AS n FROM sales "
        "WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY item, shop;");
    for (const auto& [condition, read] : Pairs{
             {"item = 1 AND 'a' = shop AND n > 3", "keys (1, 'a')"},
             {"item IN (1, 2, 1) AND (shop = 'a' OR shop = 'b')",
              "keys (1, 'a'), (1, 'b'), (2, 'a'), (2, 'b')"},
             {"item = 1", "scan from 1 to 1"},
             {"item BETWEEN 3 AND 8", "scan from 3 to 8"},
             {"5 > item AND (n = 1 OR n = 2)", "scan to 5"},
             {"shop = 'a'", "scan"},
             {"NOT item = 1", "scan"},
             {"item = 1 OR n = 1", "scan"},
             {"item > n", "scan"},
             {"item < 2.5", "scan"},
             {"WINDOWSTART >= '1970-01-01T00:00:02Z' AND WINDOWEND <= 9000",
              "scan, window start from 2000, window end to 9000"},
             {"WINDOWSTART = 1000 OR WINDOWSTART = 4000",
              "scan, window start from 1000, window start to 4000"},
         }) {
        const auto root = planning.query("SELECT n FROM t WHERE " + condition + ";").root;
        EXPECT_EQ(lines(*root, "Read the state of CTAS_T_0:"), read) << condition;
    }
}

TEST(Plans, SettingsForbidScans) {
    Planning planning;
    planning.run("CREATE TABLE t AS SELECT * FROM shops;");
    const auto allowed = [&](const std::string& condition) {
        return planning.refusal("SELECT * FROM t WHERE " + condition + ";") == "accepted";
    };
    planning.set("ksql.query.pull.table.scan.enabled", "false");
    EXPECT_TRUE(allowed("shop IN ('a', 'b') AND town <> 'Ely'"));
    EXPECT_TRUE(allowed("shop > 'm'"));
    EXPECT_FALSE(allowed("town = 'Ely'"));
    planning.set("ksql.query.pull.range.scan.enabled", "false");
    EXPECT_FALSE(allowed("shop > 'm'"));
}

}  // namespace
}  // namespace weir
