"""ON_ERROR, dead letters and the processing log."""

import base64
import http.client
import json
import signal
import time

import pytest

from harness import compacted, decoded, record, wait_for
from server import RawRecord, Rejected, ServerFault

embedded = pytest.mark.parametrize("broker", ["embedded"], indirect=True)
PROCESSING_LOG = {
    "ksql.logging.processing.topic.auto.create": "true",
    "ksql.logging.processing.stream.auto.create": "true",
}
YEAR = 365 * 86_400_000


def declare(weir, partitions=1, options=""):
    weir.execute(f"""
        CREATE STREAM sums (id STRING KEY, shop STRING, n INT, `at` BIGINT)
          WITH (KAFKA_TOPIC='{weir.topic("sums")}', VALUE_FORMAT='JSON', PARTITIONS={partitions}
                {options});""")


def sums(*numbers, partition=0):
    return [record(f"id{n}", {"shop": "north", "n": n}, 1000, partition) for n in numbers]


def dead_letter(weir):
    return f"ON_ERROR='DEAD_LETTER', DEAD_LETTER_TOPIC='{weir.topic('dead')}'"


def letters(weir):
    """Each dead letter, with its headers by the last part of their names."""
    return [
        (each, {name.removeprefix("weir.error."): text.decode() for name, text in each.headers})
        for each in weir.read(weir.topic("dead"))
    ]


def values(weir, name):
    return [value for _, value in decoded(weir.read(weir.topic(name)))]


def query_writing(weir, sink):
    (query,) = (q for q in weir.execute("SHOW QUERIES;")[0]["queries"] if q["sinks"] == [sink])
    return query


def await_error(weir, sink):
    errors = wait_for(lambda: query_writing(weir, sink)["queryErrors"], "the query to stop")
    assert query_writing(weir, sink)["state"] == "ERROR"
    return errors[0]["errorMessage"]


def test_each_kind_of_bad_record_becomes_one_letter_with_its_bytes(weir):
    declare(weir, options=", TIMESTAMP='`at`'")
    weir.execute(f"""
        CREATE STREAM shares WITH ({dead_letter(weir)}, CLEANUP_POLICY='compact') AS
          SELECT id, 60 / n AS share, 60 % n AS rest FROM sums WHERE 6 / (n - 7) < 9;""")
    sent = [
        record("good", {"n": 2, "at": 5}, 1),
        record(None, {"n": 3, "at": 5}, 2),
        RawRecord(b"zero", b'{ "n":0,  "at":5, "more":[] }', 3, [("trace", b"t1")]),
        record("seven", {"n": 7, "at": 5}, 4),
        RawRecord(b"torn", b'{"n":\xff', 5),
        record("timeless", {"n": 4}, 6),
        record("last", {"n": 5, "at": 5}, 7),
    ]
    weir.produce(weir.topic("sums"), sent)
    weir.sync()

    assert values(weir, "SHARES") == [(30, 0), (12, 0)]
    found = letters(weir)
    assert [(each.key, each.value) for each, _ in found] == [(r.key, r.value) for r in sent[1:6]]
    kinds = ["output", "evaluation", "evaluation", "decoding", "timestamp"]
    assert [(h["offset"], h["kind"]) for _, h in found] == list(zip("12345", kinds, strict=True))
    assert "compacted" in found[0][1]["cause"]
    headers = found[1][1]
    assert "zero" in headers.pop("cause")
    assert headers == {
        "trace": "t1",
        "query": "CSAS_SHARES_0",
        "source": "SUMS",
        "topic": weir.topic("sums"),
        "partition": "0",
        "offset": "2",
        "timestamp": "3",
        "kind": "evaluation",
        "contents": "record",
    }
    assert query_writing(weir, "SHARES")["counters"]["badRecords"] == 5


def declare_shops(weir, partitions):
    weir.execute(f"""
        CREATE TABLE shops (shop STRING PRIMARY KEY, base INT)
          WITH (KAFKA_TOPIC='{weir.topic("shops")}', VALUE_FORMAT='JSON', PARTITIONS={partitions});
        INSERT INTO shops (ROWTIME, shop, base) VALUES (1, 'north', 60);""")


JOINED = "SELECT s.shop, base / n AS share FROM sums s JOIN shops ON s.shop = shops.shop"


def test_letters_come_exactly_once_through_crashes_and_a_repartition(new_weir):
    weir = new_weir({"commit.interval.ms": 10})
    weir.start()
    declare(weir, 2)
    declare_shops(weir, 2)
    weir.execute(f"CREATE STREAM shares WITH ({dead_letter(weir)}) AS {JOINED};")
    weir.stop()
    batches = iter(range(1_000_000))

    def has_crashed():
        batch = next(batches)
        torn = RawRecord(None, b"torn %d" % batch, 1000, [], batch % 2)
        zero = record(f"zero{batch}", {"shop": "north", "n": 0}, 1000, batch % 2)
        try:
            weir.produce(weir.topic("sums"), [*sums(1), torn, zero, *sums(2, partition=1)])
        except (OSError, http.client.HTTPException):
            return True
        return False

    for point in ("before-broker-commit", "after-broker-commit"):
        weir.environment = {"WEIR_CRASH_AT": f"{point}:6"}
        weir.start()
        wait_for(has_crashed, point)
        assert weir.wait() == -signal.SIGKILL
    weir.environment = {}
    weir.start()
    weir.sync()

    source = [(each.key or b"", each.value) for each in weir.read(weir.topic("sums"))]
    bad = [each for each in source if not each[0].startswith(b"id")]
    assert bad
    assert sorted((each.key or b"", each.value) for each, _ in letters(weir)) == sorted(bad)
    assert len(values(weir, "SHARES")) == len(source) - len(bad)


@embedded
def test_a_bad_result_of_many_records_is_a_letter_with_its_row(weir):
    declare(weir)
    weir.produce(weir.topic("sums"), sums(2, -2))
    weir.execute(f"""CREATE TABLE shares WITH ({dead_letter(weir)}) AS
        SELECT shop, 60 / SUM(n) AS share FROM sums GROUP BY shop;""")
    weir.sync()

    ((letter, headers),) = letters(weir)
    assert (json.loads(letter.key), json.loads(letter.value)) == (["north"], ["north", 0])
    assert headers["contents"] == "row"
    assert "offset" not in headers


@embedded
@pytest.mark.parametrize("group", ["id", "shop"])
def test_a_row_too_large_for_a_changelog_or_a_repartition_is_a_letter(weir, group):
    declare(weir, 2)
    weir.execute(f"""CREATE TABLE big WITH ({dead_letter(weir)}) AS
        SELECT {group}, MAX(RPAD(shop, n, 'x')) AS wide FROM sums
        WINDOW SESSION (1 HOUR) GROUP BY {group};""")
    weir.produce(weir.topic("sums"), sums(5, 9_000_000, 6))
    weir.sync()

    ((letter, headers),) = letters(weir)
    assert (letter.key, headers["offset"], headers["kind"]) == (b"id9000000", "1", "output")
    assert decoded(weir.read(weir.topic("BIG")), 16)[-1][1] == ("northx",)


@pytest.mark.parametrize("broker", ["kafka"], indirect=True)
def test_a_letter_too_large_for_its_topic_still_names_its_record(weir):
    # The topic is made for a query's dead letters, and so takes more than Kafka's usual megabyte.
    weir.execute(f"""
        CREATE STREAM seed (n INT)
          WITH (KAFKA_TOPIC='{weir.topic("seed")}', VALUE_FORMAT='JSON', PARTITIONS=1);
        CREATE STREAM unused WITH (ON_ERROR='DEAD_LETTER', DEAD_LETTER_TOPIC='{weir.topic("sums")}')
          AS SELECT n FROM seed;""")
    weir.create_topic(weir.topic("dead"), 1)
    declare(weir)
    weir.execute(f"CREATE STREAM copied WITH ({dead_letter(weir)}) AS SELECT * FROM sums;")
    weir.produce(weir.topic("sums"), [record("big", {"shop": "x" * 1_500_000}, 1), *sums(1)])
    weir.sync()

    ((letter, headers),) = letters(weir)
    assert (letter.value, headers["offset"], headers["contents"]) == (None, "0", "none")
    assert "max.message.bytes" in headers["cause"]
    assert len(values(weir, "COPIED")) == 1


def test_fail_stops_at_the_record_until_the_query_is_replaced(new_weir):
    weir = new_weir({"num.stream.threads": 1})
    weir.start()
    declare(weir)
    weir.produce(weir.topic("sums"), sums(1, 2, 3, 0, 4))
    shares = "STREAM shares WITH (ON_ERROR='{}') AS SELECT id, 60 / n AS share FROM sums;"
    weir.execute("CREATE STREAM copied AS SELECT id, n FROM sums; CREATE " + shares.format("FAIL"))

    place = f"source SUMS, topic {weir.topic('sums')}, partition 0, offset 3: "
    assert place in await_error(weir, "SHARES")
    assert values(weir, "SHARES") == [(60,), (30,), (20,)]
    with pytest.raises(ServerFault, match="CSAS_SHARES_1 has failed"):
        weir.sync()
    weir.produce(weir.topic("sums"), sums(5))
    wait_for(lambda: len(values(weir, "COPIED")) >= 6, "the other query")
    assert query_writing(weir, "COPIED")["counters"]["recordsIn"] == 6

    weir.restart()
    assert place in await_error(weir, "SHARES")
    weir.execute("CREATE OR REPLACE " + shares.format("SKIP"))
    weir.sync()
    assert values(weir, "SHARES") == [(60,), (30,), (20,), (None,), (15,), (12,)]
    assert values(weir, "COPIED") == [(n,) for n in (1, 2, 3, 0, 4, 5)]


@embedded
def test_fail_after_a_repartition_and_a_join_names_the_source_record(weir):
    declare(weir, 2)
    declare_shops(weir, 2)
    weir.produce(weir.topic("sums"), sums(1, 2, 0, 3, partition=1))
    weir.execute(f"""
        CREATE STREAM shares (s_shop STRING KEY, share INT)
          WITH (KAFKA_TOPIC='{weir.topic("SHARES")}', VALUE_FORMAT='JSON', PARTITIONS=2);
        INSERT INTO shares WITH (ON_ERROR='FAIL') {JOINED};""")

    assert "partition 1, offset 2: " in await_error(weir, "SHARES")
    assert values(weir, "SHARES") == [(60,), (30,)]

    same = f"QUERY_ID='{query_writing(weir, 'SHARES')['id']}'"
    weir.execute(f"INSERT INTO shares WITH ({same}, {dead_letter(weir)}) {JOINED};")
    weir.sync()
    assert values(weir, "SHARES") == [(60,), (30,), (20,)]
    assert [(h["partition"], h["offset"]) for _, h in letters(weir)] == [("1", "2")]
    with pytest.raises(Rejected, match="reserved"):
        weir.execute(f"INSERT INTO shares WITH ({same}, ON_ERROR='SKIP') {JOINED};")


@embedded
@pytest.mark.parametrize("bad", [b'{"n": -3}', b"torn"])
def test_fail_leaves_a_cached_aggregate_as_it_was_before_the_record(weir, bad):
    declare(weir)
    sent = [b'{"n": 1}', b'{"n": 2}', bad]
    weir.produce(weir.topic("sums"), [RawRecord(b"a", value, 1) for value in sent] + sums(6))
    shares = """TABLE shares WITH (ON_ERROR='{}') AS
        SELECT id, COUNT(*) AS seen, 60 / SUM(n) AS share FROM sums GROUP BY id;"""
    weir.execute("CREATE " + shares.format("FAIL"))

    assert "partition 0, offset 2: " in await_error(weir, "SHARES")
    assert compacted(decoded(weir.read(weir.topic("SHARES")))) == {"a": (2, 20)}
    assert weir.rows("SELECT * FROM shares;") == [("a", 2, 20)]

    weir.execute("CREATE OR REPLACE " + shares.format("SKIP"))
    weir.sync()
    first = ("a", 2, 20) if bad == b"torn" else ("a", 3, None)
    assert sorted(weir.rows("SELECT * FROM shares;")) == [first, ("id6", 1, 10)]


@embedded
def test_a_record_from_the_future_makes_no_row_late(weir):
    declare(weir)
    window = """AS SELECT id, COUNT(*) AS seen FROM sums
        WINDOW TUMBLING (SIZE 1 HOUR, GRACE PERIOD 1 HOUR) GROUP BY id;"""
    weir.execute(f"CREATE STREAM copied AS SELECT * FROM sums; CREATE TABLE guarded {window}")
    weir.execute(f"CREATE TABLE lax {window}", {"weir.timestamp.future.tolerance.ms": 2 * YEAR})
    now = int(time.time() * 1000)
    weir.produce(weir.topic("sums"), [record("a", {}, at) for at in (now, now + YEAR, now)])
    weir.sync()

    assert weir.rows("SELECT seen FROM guarded;") == [(2,)]
    counters = query_writing(weir, "GUARDED")["counters"]
    assert (counters["badRecords"], counters["lateRows"]) == (1, 0)
    assert "weir.timestamp.future.tolerance.ms" in counters["lastBadRecord"]
    assert query_writing(weir, "LAX")["counters"]["lateRows"] == 1
    assert len(values(weir, "COPIED")) == 3


@pytest.mark.parametrize(
    ("broker", "includes_rows"), [("embedded", False), ("kafka", True)], indirect=["broker"]
)
def test_the_processing_log_is_a_stream(new_weir, includes_rows):
    weir = new_weir(PROCESSING_LOG | {"ksql.logging.processing.rows.include": includes_rows})
    weir.start()
    declare(weir)
    weir.execute("""CREATE STREAM shares WITH (CLEANUP_POLICY='compact') AS
        SELECT id, 60 / n AS share FROM sums;""")
    sent = [RawRecord(b"a", b"torn", 1), *sums(0), record(None, {"n": 1}, 1)]
    weir.produce(weir.topic("sums"), sent)
    weir.sync()

    torn, zero, keyless = weir.rows("SELECT logger, level, message FROM ksql_processing_log;")
    assert torn[:2] == ("processing.CSAS_SHARES_0.decoding", "ERROR")
    assert [entry[2]["TYPE"] for entry in (torn, zero, keyless)] == [0, 1, 2]
    error = torn[2]["DESERIALIZATIONERROR"]
    assert (error["TARGET"], error["topic"]) == ("value", weir.topic("sums"))
    assert "partition 0, offset 0" in error["ERRORMESSAGE"]
    assert error["RECORDB64"] == (base64.b64encode(b"torn").decode() if includes_rows else None)
    assert zero[2]["RECORDPROCESSINGERROR"]["RECORD"] == ("[0]" if includes_rows else None)
    assert "compacted" in keyless[2]["PRODUCTIONERROR"]["ERRORMESSAGE"]


@embedded
def test_what_the_processing_log_feeds_cannot_feed_it(new_weir):
    weir = new_weir(PROCESSING_LOG)
    weir.start()
    weir.restart()
    declare(weir)
    weir.execute("""
        CREATE STREAM shares AS SELECT id, 60 / n AS share FROM sums;
        CREATE STREAM kinds AS SELECT message->`TYPE` AS kind FROM ksql_processing_log;
        CREATE STREAM broken AS SELECT 1 / (kind - 1) AS nothing FROM kinds;""")
    weir.produce(weir.topic("sums"), sums(0))
    for _ in range(3):
        weir.sync()

    assert query_writing(weir, "BROKEN")["counters"]["badRecords"] == 1
    assert len(weir.read(weir.settings["ksql.service.id"] + "ksql_processing_log")) == 1
