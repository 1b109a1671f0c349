"""Each statement that the server runs, on each broker."""

import json
from urllib.request import urlopen

import pytest

from harness import wait_for
from server import RawRecord, Rejected


@pytest.fixture
def shop(weir):
    """A server with the stream SALES, and the table TOTALS that the query CTAS_TOTALS_0 keeps."""
    weir.execute(f"""
        CREATE STREAM sales (item STRING KEY, amount INT)
          WITH (KAFKA_TOPIC='{weir.topic("sales")}', VALUE_FORMAT='JSON', PARTITIONS=2);
        CREATE TABLE totals AS SELECT item, SUM(amount) AS total FROM sales GROUP BY item;""")
    return weir


def sell(weir, item, amount):
    weir.execute(f"INSERT INTO sales VALUES ('{item}', {amount});")
    weir.sync()


def one(weir, sql, properties=None):
    [entity] = weir.execute(sql, properties)
    return entity


def states(weir):
    return {query["id"]: query["state"] for query in one(weir, "SHOW QUERIES;")["queries"]}


def topics(weir, which=""):
    return {topic["name"] for topic in one(weir, f"SHOW {which} TOPICS;")["topics"]}


def test_each_kind_of_query_answers(shop):
    sell(shop, "tea", 2)
    sell(shop, "tea", 3)
    sell(shop, "jam", 7)

    [header, *_] = shop.query("SELECT * FROM totals WHERE item = 'tea';")
    assert header["header"]["schema"] == "`ITEM` STRING KEY, `TOTAL` INTEGER"
    assert shop.rows("SELECT total FROM totals WHERE item = 'tea';") == [(5,)]
    latest = {"auto.offset.reset": "latest"}
    assert sorted(shop.rows("SELECT amount FROM sales;", latest)) == [(2,), (3,), (7,)]
    counts = shop.rows("SELECT item, COUNT(*) FROM sales GROUP BY item;", latest)
    assert sorted(counts) == [("jam", 1), ("tea", 2)]
    push = "SELECT amount FROM sales EMIT CHANGES LIMIT 1;"
    assert shop.rows(push, latest, lambda: sell(shop, "tea", 9)) == [(9,)]


def test_a_push_query_is_listed_limited_and_terminated(shop):
    shop.settings["ksql.max.concurrent.push.queries"] = 1
    shop.restart()
    push = "SELECT * FROM sales EMIT CHANGES;"

    def terminate():
        [name] = [name for name in states(shop) if name.startswith("transient_")]
        assert one(shop, f"EXPLAIN {name};")["queryDescription"]["statementText"] == push
        with pytest.raises(Rejected, match="allows 1 push queries"):
            shop.query(push)
        shop.execute(f"SHOW TYPES; TERMINATE {name};")

    shop.query(push, once_running=terminate)
    assert list(states(shop)) == ["CTAS_TOTALS_0"]


def test_a_query_stays_paused_over_a_restart(shop):
    sell(shop, "tea", 2)
    shop.execute("PAUSE ctas_totals_0;")
    shop.restart()
    sell(shop, "tea", 3)
    assert states(shop) == {"CTAS_TOTALS_0": "PAUSED"}
    assert shop.rows("SELECT total FROM totals;") == [(2,)]
    shop.execute("RESUME ALL;")
    shop.sync()
    assert shop.rows("SELECT total FROM totals;") == [(5,)]


def test_replace_keeps_state_and_alter_adds_a_column(shop):
    sell(shop, "tea", 2)
    shop.execute("""
        ALTER STREAM sales ADD COLUMN note STRING;
        CREATE OR REPLACE TABLE totals AS
          SELECT item, SUM(amount) AS total FROM sales WHERE note IS NULL GROUP BY item;
        INSERT INTO sales VALUES ('tea', 100, 'returned');
        INSERT INTO sales (item, amount) VALUES ('tea', 3);""")
    shop.sync()
    assert shop.rows("SELECT total FROM totals;") == [(5,)]


def test_terminate_and_drop_remove_what_was_made(shop):
    service = shop.settings["ksql.service.id"]

    def internal():
        return {name for name in topics(shop, "ALL") if name.startswith(f"_weir-{service}")}

    assert any("TOTALS" in name for name in internal())
    assert not internal() & topics(shop)
    with pytest.raises(Rejected, match="TOTALS"):
        shop.execute("DROP STREAM sales;")
    shop.execute("TERMINATE ALL; DROP TABLE totals DELETE TOPIC; DROP STREAM sales;")
    shop.execute(f"ASSERT NOT EXISTS TOPIC '{shop.topic('TOTALS')}' TIMEOUT 30 SECONDS;")
    wait_for(lambda: not any("TOTALS" in name for name in internal()), "the changelog to go")
    shop.restart()
    assert shop.topic("sales") in topics(shop)
    assert states(shop) == {}
    assert one(shop, "DROP STREAM IF EXISTS sales;")["@type"] == "currentStatus"


def test_show_describe_and_explain(shop):
    sell(shop, "tea", 2)
    shop.execute("CREATE TYPE point AS STRUCT<x INT>; CREATE TYPE tags AS ARRAY<STRING>;")
    shop.execute("DROP TYPE tags;")
    assert list(one(shop, "SHOW TYPES;")["types"]) == ["POINT"]
    assert [stream["name"] for stream in one(shop, "LIST STREAMS;")["streams"]] == ["SALES"]
    [totals] = one(shop, "DESCRIBE TABLES EXTENDED;")["sourceDescriptions"]
    assert totals["writeQueries"][0]["counters"]["recordsIn"] == 1
    sales = one(shop, "DESCRIBE sales EXTENDED;")["sourceDescription"]
    assert (sales["partitions"], sales["sourceConstraints"]) == (2, ["TOTALS"])
    [query] = one(shop, "SHOW QUERIES EXTENDED;")["queryDescriptions"]
    assert (query["sources"], query["lag"]) == (["SALES"], 0)
    assert one(shop, "EXPLAIN CTAS_TOTALS_0;")["queryDescription"]["executionPlan"]
    explained = one(shop, "EXPLAIN CREATE STREAM c AS SELECT * FROM sales;")["queryDescription"]
    assert explained["sinks"] == ["C"]
    assert shop.topic("C") not in topics(shop)
    assert "LEN" in [function["name"] for function in one(shop, "SHOW FUNCTIONS;")["functions"]]
    assert one(shop, "DESCRIBE FUNCTION sum;")["type"] == "AGGREGATE"
    again = "CREATE TABLE IF NOT EXISTS totals AS SELECT item, COUNT(*) FROM sales GROUP BY item;"
    assert one(shop, again)["@type"] == "warning_entity"


def test_settings_and_variables_last_for_a_request(shop):
    show = "SET 'commit.interval.ms'='7'; SHOW PROPERTIES; UNSET 'commit.interval.ms';"
    changed, restored = shop.execute(show + "SHOW PROPERTIES;")
    assert changed["overwrittenProperties"] == ["ksql.streams.commit.interval.ms"]
    assert restored["overwrittenProperties"] == []
    assert "Did you mean auto.offset.reset?" in one(shop, "SET 'auto.ofset.reset'='x';")["message"]

    listing = one(
        shop,
        """DEFINE who = 'O''Hara'; DEFINE n = '4'; INSERT INTO sales VALUES ('${who}', ${N});
           UNDEFINE who; SHOW VARIABLES;""",
    )
    assert listing["variables"] == [{"name": "n", "value": "4"}]
    assert shop.rows("SELECT * FROM sales;") == [("O'Hara", 4)]
    assert one(shop, "SHOW VARIABLES;")["variables"] == []


def test_a_request_is_checked_whole_before_any_of_it_runs(shop):
    with pytest.raises(Rejected, match=r"line 3:39: .*AMONT"):
        shop.execute("""INSERT INTO sales VALUES ('tea', 1);
            CREATE STREAM big AS SELECT * FROM sales;
            CREATE STREAM c AS SELECT amont FROM big;""")
    assert shop.rows("SELECT * FROM sales;") == []
    assert shop.topic("BIG") not in topics(shop)


def test_print_and_assert_topic(shop):
    topic = shop.topic("notes")
    shop.create_topic(topic, 1)
    shop.produce(topic, [RawRecord(b"k", b"[%d]" % n, 1000) for n in range(5)])
    body = json.dumps({"ksql": f"PRINT '{topic}' FROM BEGINNING INTERVAL 2 LIMIT 2;"})
    with urlopen(f"{shop.url}/query", body.encode(), shop.timeout) as response:
        printed = response.read().decode()
    assert "Value format: JSON or KAFKA_STRING" in printed
    assert [f"key: k, value: [{n}]" in printed for n in range(5)] == [1, 0, 1, 0, 0]

    assert one(shop, f"ASSERT TOPIC '{topic}' WITH (PARTITIONS=1, REPLICAS=1);")["exists"]
    with pytest.raises(Rejected, match="has PARTITIONS=1, not 2"):
        shop.execute(f"ASSERT TOPIC '{topic}' WITH (PARTITIONS=2) TIMEOUT 0 SECONDS;")


@pytest.mark.parametrize("broker", ["kafka"], indirect=True)
def test_a_row_that_the_topic_would_refuse_is_not_sent(shop):
    with pytest.raises(Rejected, match="nothing was written"):
        shop.execute(f"INSERT INTO sales VALUES ('{'x' * 2_000_000}', 1);")
    with pytest.raises(Rejected, match="nothing was written"):
        shop.execute(f"INSERT INTO sales (ROWTIME, item) VALUES ({10**14}, 'a');")


def test_refusals_name_their_cause(shop):
    commands = f"_weir-{shop.settings['ksql.service.id']}-commands"
    for sql, cause in {
        "SELECT * FROM sales;": "/query",
        "SHOW CONNECTORS;": "connectors",
        "CREATE SINK CONNECTOR c WITH ('a'='b');": "connectors",
        "ASSERT SCHEMA ID 1;": "Schema Registry",
        "ASSERT VALUES sales VALUES ('a', 1);": "weir test",
        "RUN SCRIPT 'a.sql';": "CLI",
        "ALTER SYSTEM 'a'='b';": "ALTER SYSTEM",
        "SET 'ksql.service.id'='x';": "only in the server's configuration",
        "SET 'auto.offset.reset'='soon';": "earliest or latest",
        "PAUSE CTAS_TOTALS_1;": "Did you mean CTAS_TOTALS_0",
        "DESCRIBE FUNCTION lenn;": "Did you mean LEN",
        "EXPLAIN SHOW TYPES;": "EXPLAIN takes",
        "SHOW TYPES": "semicolon",
        "INSERT INTO sales (ROWTIME, item) VALUES (-5, 'a');": "negative timestamp",
        f"CREATE STREAM c WITH (KAFKA_TOPIC='{commands}2') AS SELECT * FROM sales;": "weir's own",
    }.items():
        with pytest.raises(Rejected, match=cause):
            shop.execute(sql)
    with pytest.raises(Rejected, match="/ksql"):
        shop.query("SHOW TYPES;")
    with pytest.raises(Rejected, match="weir's own"):
        shop.send(commands, [{}])
    with pytest.raises(Rejected, match="record 2 is for partition 2"):
        shop.produce(shop.topic("sales"), [RawRecord(None, b"{}", 1, [], p) for p in (0, 2)])
    assert shop.read(shop.topic("sales")) == []
