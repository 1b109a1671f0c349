#include <vector>

#include <gtest/gtest.h>

#include "tests/unit/planner/planning.h"

namespace weir {
namespace {

struct Refusal {
    std::string sql;
    /// The text that the error points at.
    std::string place;
    std::string words;
};

void expect_refusals(const std::string& before, const std::vector<Refusal>& refusals) {
    Planning prepared;
    prepared.run(before);
    for (const auto& [sql, place, words] : refusals) {
        const std::string found = Planning(prepared).refusal(sql);
        EXPECT_TRUE(found.starts_with(place + ": ") && found.find(words) != std::string::npos)
            << sql << "\n  gave " << found;
    }
}

TEST(Refusals, Definitions) {
    const std::string stream = "CREATE STREAM s (a INT, b STRING) WITH (PARTITIONS=1, ";
    const std::string json = stream + "KAFKA_TOPIC='s', VALUE_FORMAT='JSON', ";
    const std::string with = " WITH (KAFKA_TOPIC='sales', VALUE_FORMAT='JSON');";
    expect_refusals(
        "", {
                {stream + "KAFKA_TOPIK='s');", "KAFKA_TOPIK", "Did you mean KAFKA_TOPIC?"},
                {stream + "KAFKA_TOPIC='s');", "s", "needs VALUE_FORMAT"},
                {stream + "KAFKA_TOPIC='a b', FORMAT='JSON');", "'a b'", "cannot name a topic"},
                {stream + "KAFKA_TOPIC='sales', FORMAT='JSON');", "1", "exists, with PARTITIONS=4"},
                {json + "FORMAT='JSON');", "'JSON'", "FORMAT sets both"},
                {json + "VALUE_DELIMITER='|');", "'|'", "DELIMITER"},
                {json + "TIMESTAMP='b');", "'b'", "needs a TIMESTAMP_FORMAT"},
                {json + "TIMESTAMP='b', TIMESTAMP_FORMAT='yyyy-bb');", "'yyyy-bb'", "pattern"},
                {json + "TIMESTAMP='a');", "'a'", "A is INTEGER"},
                {json + "WRAP_SINGLE_VALUE=FALSE);", "FALSE", "one column"},
                {json + "WINDOW_TYPE='HOPPING');", "'HOPPING'", "needs a size"},
                {"CREATE STREAM s (a INT) WITH (KAFKA_TOPIC='no', FORMAT='JSON');", "'no'",
                 "add PARTITIONS"},
                {"CREATE TABLE s (a INT)" + with, "s", "PRIMARY KEY"},
                {"CREATE STREAM s (a INT, A INT)" + with, "A", "already has a column A"},
                {"CREATE STREAM s (rowtime BIGINT)" + with, "rowtime", "reserved"},
                {"CREATE STREAM s (a INT HEADER('k'))" + with, "INT", "must be BYTES"},
                {"CREATE STREAM sales (a INT)" + with, "sales", "already exists"},
                {"DROP STREAM sails;", "sails", "Did you mean SALES?"},
                {"DROP STREAM items;", "items", "Use DROP TABLE."},
                {"CREATE STREAM s AS SELECT * FROM sales; DROP STREAM sales;", "sales",
                 "First DROP STREAM S."},
                {"CREATE STREAM s (a INT)" + with + "DROP STREAM s DELETE TOPIC;", "s",
                 "SALES also uses it"},
            });
}

TEST(Refusals, Queries) {
    const std::string stream = "CREATE STREAM s AS SELECT ";
    const std::string table = "CREATE TABLE s AS SELECT ";
    const std::string counts = table + "shop, COUNT(*) FROM sales ";
    expect_refusals(
        "",
        {
            {"SELECT prize FROM sales;", "prize", "Did you mean PRICE?"},
            {"SELECT * FROM items;", "items", "isn't queryable"},
            {stream + "price, note FROM sales;", "price, note", "SALES.SHOP"},
            {stream + "shop, shop AS again, note FROM sales;", "shop AS again", "AS_VALUE"},
            {stream + "shop, ROWTIME FROM sales;", "ROWTIME", "Rename it with AS"},
            {stream + "shop, note, item AS note FROM sales;", "item AS note", "two columns"},
            {stream + "shop, COUNT(*) FROM sales GROUP BY shop;", "s", "Use CREATE TABLE"},
            {table + "shop, note, COUNT(*) FROM sales GROUP BY shop;", "note",
             "neither in GROUP BY"},
            {table + "shop, COUNTS(item) FROM sales GROUP BY shop;", "COUNTS",
             "Did you mean COUNT?"},
            {table + "maker, TOPK(id, 2) FROM items GROUP BY maker;", "TOPK(id, 2)", "not a table"},
            {table + "id, name FROM items PARTITION BY name;", "name", "GROUP BY"},
            {table + "LEN(note) AS n, COUNT(*) FROM sales GROUP BY n;", "n",
             "Write LEN(NOTE) here"},
            {counts + "GROUP BY shop EMIT FINAL;", "EMIT FINAL", "WINDOW"},
            {counts + "WINDOW TUMBLING (SIZE 1 HOUR, RETENTION 2 HOURS) GROUP BY shop;", "2 HOURS",
             "1 DAY"},
            {counts + "WINDOW HOPPING (SIZE 1 HOUR, ADVANCE BY 2 HOURS) GROUP BY shop;", "2 HOURS",
             "at most its size"},
            {counts + "WINDOW HOPPING (SIZE 1 DAY, ADVANCE BY 1 MILLISECOND) GROUP BY shop;",
             "1 MILLISECOND", "86400000 windows"},
            {stream + "item FROM sales s JOIN refunds r WITHIN 1 DAY ON s.shop = r.shop;", "item",
             "S.ITEM or R.ITEM"},
            {stream + "* FROM sales JOIN items ON item = 7;", "item = 7", "both ITEMS"},
            {stream + "* FROM sales JOIN items ON note = id;", "note = id", "CAST"},
            {"INSERT INTO refunds SELECT shop, item, note FROM sales;", "note", "REASON STRING"},
            {"INSERT INTO items (name) VALUES ('pen');", "items", "primary key column ID"},
            {"INSERT INTO items (id) VALUES (TRUE);", "TRUE", "does not fit column ID"},
        });
}

TEST(Refusals, ReplacementsThatWouldMisreadWhatIsStored) {
    const std::string totals = "CREATE OR REPLACE TABLE totals AS SELECT shop, ";
    const std::string pairs = " AS SELECT s.shop, note";
    const std::string joined = " FROM sales s JOIN refunds r WITHIN 1 DAY ON s.shop = r.shop;";
    expect_refusals(
        totals + "SUM(price) AS n FROM sales GROUP BY shop;" +
            "CREATE TABLE counts AS SELECT maker, COUNT(*) FROM items GROUP BY maker;" +
            "CREATE STREAM notes AS SELECT shop, note FROM sales;" + "CREATE STREAM pairs" + pairs +
            joined,
        {
            {totals + "MAX(price) AS n FROM sales GROUP BY shop;", "totals",
             "would be SALES.SHOP, MAX("},
            {totals + "SUM(item) AS n FROM sales GROUP BY shop;", "totals", "column N"},
            {totals + "SUM(price) AS n FROM sales WINDOW SESSION (1 DAY) GROUP BY shop;", "totals",
             "its window"},
            {"CREATE OR REPLACE TABLE counts AS SELECT maker, COUNT(*) FROM items WHERE id > 0 "
             "GROUP BY maker;",
             "counts", "WHERE"},
            {"CREATE OR REPLACE STREAM notes AS SELECT shop, reason AS note FROM refunds;", "notes",
             "lacks the input SALES"},
            {"CREATE OR REPLACE STREAM pairs" + pairs + ", price" + joined, "pairs",
             "holds SALES.NOTE"},
            {"ALTER TABLE totals ADD COLUMN m INT;", "totals", "CREATE OR REPLACE"},
        });
}

}  // namespace
}  // namespace weir
