"""A repeated key lookup takes a short cut, which must never show in its answers."""

import pytest

from harness import record
from server import Rejected

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)


def look_up(weir, select, condition):
    """The first ask prepares the second. A second condition keeps the last off the short cut."""
    sql = f"{select} WHERE {condition}"
    replies = [weir.query(text) for text in (f"{sql};", f"{sql};", f"{sql} AND TRUE;")]
    for reply in replies:
        del reply[0]["header"]["queryId"]
    assert replies[0] == replies[1] == replies[2]
    return [tuple(item["row"]["columns"]) for item in replies[1][1:]]


def test_lookups_follow_the_table_and_its_definition(weir):
    topic = weir.topic("stock")
    weir.execute(f"""
        CREATE TABLE stock (item STRING PRIMARY KEY, n INT, tags ARRAY<STRING>)
          WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON', PARTITIONS=4);
        CREATE TABLE low AS SELECT item, n, tags FROM stock WHERE n < 10;""")
    # Three of the four are not where the partitioner would put them.
    weir.produce(topic, [record(f"it's {i}", {"n": i, "tags": ["a"]}, 5, 0) for i in range(4)])
    weir.sync()
    select = "SELECT tags, ROWTIME AS t, item, n FROM low"
    for i in range(4):
        assert look_up(weir, select, f"item = 'it''s {i}'") == [(["a"], 5, f"it's {i}", i)]
    assert look_up(weir, select, "item = 'other'") == []

    weir.produce(topic, [record("it's 0", None, 6, 0), record("it's 1", {"n": 50}, 6, 0)])
    weir.sync()
    assert look_up(weir, select, "item = 'it''s 0'") == []
    assert look_up(weir, select, "item = 'it''s 1'") == []

    assert look_up(weir, "SELECT * FROM low", "item = 'it''s 2'") == [("it's 2", 2, ["a"])]
    weir.execute("DROP TABLE low DELETE TOPIC;")
    with pytest.raises(Rejected, match="LOW"):
        weir.query("SELECT * FROM low WHERE item = 'it''s 2';")
    weir.execute("CREATE TABLE low AS SELECT item, n * 2 AS twice FROM stock;")
    weir.sync()
    assert look_up(weir, "SELECT * FROM low", "item = 'it''s 2'") == [("it's 2", 4)]

    weir.restart()
    assert look_up(weir, "SELECT * FROM low", "item = 'it''s 3'") == [("it's 3", 6)]


def test_each_literal_goes_to_its_key_column(weir):
    weir.execute(f"""
        CREATE STREAM moves (a INT, b BIGINT)
          WITH (KAFKA_TOPIC='{weir.topic("moves")}', FORMAT='JSON', PARTITIONS=3);
        CREATE TABLE pairs AS SELECT a, b, COUNT(*) AS n FROM moves GROUP BY a, b;
        INSERT INTO moves VALUES (1, 2);
        INSERT INTO moves VALUES (2, 1);
        INSERT INTO moves VALUES (2, 1);
        INSERT INTO moves VALUES (1, 5000000000);""")
    weir.sync()
    for condition, rows in {
        "b = 1 AND a = 2": [(2,)],
        "b = 2 AND a = 1": [(1,)],
        "b = 5000000000 AND a = 1": [(1,)],
        "b = 1 AND a = 4294967298": [],
        "b = 1 AND a = 2 AND n = 2": [(2,)],
        "b = 1 AND a = 2 AND n = 1": [],
    }.items():
        assert look_up(weir, "SELECT n FROM pairs", condition) == rows, condition
    with pytest.raises(Rejected, match="cannot compare"):
        weir.query("SELECT n FROM pairs WHERE b = '1' AND a = '2';")
    for limit, rows in ((1, [(2,)]), (0, []), (0, [])):
        assert weir.rows(f"SELECT n FROM pairs WHERE a = 2 AND b = 1 LIMIT {limit};") == rows
