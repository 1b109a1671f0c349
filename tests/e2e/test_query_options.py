"""STATE_TTL on the real clock, and START_AT on a real broker."""

from harness import compacted, decoded, record, wait_for
from test_metrics import scrape


def test_expired_keys_leave_pull_queries_and_the_changelog(weir):
    weir.execute(f"""
        CREATE STREAM s (k STRING KEY, x INT)
          WITH (KAFKA_TOPIC='{weir.topic("s")}', VALUE_FORMAT='JSON', PARTITIONS=2);
        CREATE TABLE t (k STRING PRIMARY KEY, x INT)
          WITH (KAFKA_TOPIC='{weir.topic("s")}', VALUE_FORMAT='JSON');
        CREATE TABLE brief WITH (STATE_TTL='1 SECOND') AS SELECT k, SUM(x) AS x FROM s GROUP BY k;
        CREATE TABLE copied WITH (STATE_TTL='1 SECOND') AS SELECT * FROM t;
        CREATE TABLE lasting WITH (STATE_TTL='1 DAY') AS SELECT k, SUM(x) AS x FROM s GROUP BY k;
    """)
    keys = 5000  # more than one part of a sweep
    weir.produce(weir.topic("s"), [record(str(key), {"x": 1}, 1000) for key in range(keys)])
    weir.sync()

    for query in ("CTAS_BRIEF_0", "CTAS_COPIED_1"):
        wait_for(lambda q=query: scrape(weir, q)["expired_rows_total"] == keys, "the sweep")
        (changelog,) = [t for t in weir.internal_topics() if query in t]
        wait_for(
            lambda c=changelog: not compacted((r.key, r.value) for r in weir.read(c)), "tombstones"
        )
    for _ in range(2):
        for table in ("brief", "copied"):
            assert weir.rows(f"SELECT * FROM {table};") == []
            assert weir.rows(f"SELECT * FROM {table} WHERE k = '7';") == []
            assert weir.rows(f"SELECT COUNT(*) FROM {table};") == [(0,)]
        assert weir.rows("SELECT * FROM lasting WHERE k = '7';") == [("7", 1)]
        weir.wipe_state()
        weir.sync()


def test_a_paused_query_hides_what_it_has_not_swept(weir):
    weir.execute(f"""
        CREATE STREAM s (k STRING KEY, x INT)
          WITH (KAFKA_TOPIC='{weir.topic("s")}', VALUE_FORMAT='JSON', PARTITIONS=1);
        CREATE TABLE t WITH (STATE_TTL='1 SECOND') AS SELECT k, SUM(x) AS x FROM s GROUP BY k;
        INSERT INTO s VALUES ('a', 1);""")
    weir.sync()
    weir.execute("PAUSE ALL;")
    wait_for(lambda: weir.rows("SELECT * FROM t WHERE k = 'a';") == [], "the key's end")
    assert weir.rows("SELECT * FROM t;") == []


def test_a_timestamp_is_resolved_once_for_each_partition(weir):
    topic = weir.topic("s")
    weir.execute(f"""CREATE STREAM s (k STRING KEY, x INT)
        WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON', PARTITIONS=3);""")
    times = {0: [1000, 5000, 2000], 1: [1000, 4999]}
    weir.produce(topic, [record("k", {"x": t}, t, p) for p, ts in times.items() for t in ts])
    weir.execute("""CREATE STREAM o WITH (START_AT='1970-01-01T00:00:05Z') AS SELECT * FROM s;
        PAUSE ALL;""")
    weir.produce(topic, [record("k", {"x": p}, 3000, p) for p in (1, 2)])
    weir.restart()
    weir.execute("RESUME ALL;")
    weir.sync()
    assert sorted(x for _, (x,) in decoded(weir.read(weir.topic("O")))) == [1, 2, 2000, 5000]
