"""Random joins over random input, in random batches and through restarts, against SQLite."""

import random
import sqlite3
from collections import Counter
from collections.abc import Callable

import pytest

from harness import Weir, decoded, record
from test_metrics import scrape
from test_model import KEYS, SEEDS, Event, feed, latest, of, random_events, start_server

KINDS = ["INNER", "LEFT", "RIGHT", "FULL"]
EQUALITIES = ["a.k = b.k", "a.g = b.k", "a.k = b.g", "a.g = b.g", "a.g = b.g AND a.k = b.k"]
PREDICATES = ["", " AND a.v < b.v", " AND a.v > 3", " AND b.v > 3", " AND a.v = b.v"]
COLUMNS = "a.k AS ak, b.k AS bk, a.v AS av, b.v AS bv"
# Longer than any row is out of order.
DELAY = "700 MILLISECONDS"
END = 99_000
LAST_VALUES = [-1, -2, -3]


def declare_sources(weir, partitions):
    for name, count in partitions.items():
        kind, key = ("TABLE", "PRIMARY KEY") if name.startswith("t") else ("STREAM", "KEY")
        delay = f", WATERMARK_DELAY='{DELAY}'" if kind == "STREAM" else ""
        weir.execute(f"""CREATE {kind} {name} (k STRING {key}, g STRING, v INT) WITH (
            KAFKA_TOPIC='{weir.topic(name)}', VALUE_FORMAT='JSON', PARTITIONS={count}{delay});""")


def load_oracle(events):
    oracle = sqlite3.connect(":memory:")
    for name in ("s1", "s2", "t1", "t2"):
        rows = latest(events, name).values() if name.startswith("t") else of(events, name)
        oracle.execute(f"CREATE TABLE {name} (k, g, v, ROWTIME)")
        cells = [(e.key, e.group, e.value, e.time) for e in rows]
        oracle.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?)", cells)
    return oracle


def condition(chance):
    return chance.choice(EQUALITIES) + chance.choice(PREDICATES)


def bound(chance):
    first, last = sorted(chance.sample(range(-150, 150), 2))
    return f"b.ROWTIME BETWEEN a.ROWTIME + {first} AND a.ROWTIME + {last}"


def table_joins(chance):
    """A second condition keeps each from being ksqlDB's, where a missing side shows the key."""
    for kind in KINDS:
        right = chance.choice(["t1", "t2", "t2"])
        yield f"SELECT {COLUMNS} FROM t1 a {kind} JOIN {right} b ON {condition(chance)} AND TRUE"
    yield (
        f"SELECT {COLUMNS}, c.k AS ck FROM t1 a {chance.choice(KINDS)} JOIN t2 b"
        f" ON {condition(chance)} AND TRUE {chance.choice(KINDS)} JOIN t1 c"
        f" ON {chance.choice(['a.k', 'b.k', 'b.g'])} = {chance.choice(['c.k', 'c.g'])} AND c.v > 1"
    )
    yield (
        f"SELECT a.g AS ak, COUNT(*) AS bk, COUNT(a.v) AS av, COUNT(b.v) AS bv FROM t1 a"
        f" {chance.choice(KINDS)} JOIN t2 b ON {condition(chance)} WHERE a.g IS NOT NULL"
        " GROUP BY a.g HAVING COUNT(*) > 0"
    )


def stream_join(chance, kind, bounded=True):
    right = chance.choice(["s1", "s2", "s2"])
    parts = [condition(chance), *([bound(chance)] if bounded else [])]
    return f"SELECT {COLUMNS} FROM s1 a {kind} JOIN {right} b ON {' AND '.join(parts)}"


def placed_by_key(events):
    return [Event(e.topic, None, e.time, e.key, e.group, e.value, e.deletes) for e in events]


def check(weir, oracle, queries, ignored=lambda row: False):
    weir.sync()
    for name, select in queries.items():
        columns = "ak, bk, av, bv" + (", ck" if " AS ck" in select else "")
        found = weir.rows(f"SELECT {columns} FROM {name};")
        expected = oracle.execute(select)
        assert Counter(row for row in found if not ignored(row)) == Counter(
            row for row in expected if not ignored(row)
        ), select


@pytest.mark.parametrize(("broker", "seed"), [*SEEDS[:4], SEEDS[-1]], indirect=["broker"])
def test_random_joins_match_sqlite(new_weir, broker, seed):
    chance = random.Random(seed)
    events = placed_by_key(random_events(chance, 1))
    weir = start_server(new_weir, chance)
    declare_sources(weir, {name: chance.randint(1, 3) for name in ("s1", "s2", "t1", "t2")})
    selects = list(table_joins(chance))
    # On Kafka each stage adds a transaction to every sync.
    selects = selects[3:4] if "bootstrap.servers" in broker else selects
    queries = {f"tables{i}": select for i, select in enumerate(selects)}
    for name, select in queries.items():
        weir.execute(f"CREATE TABLE {name} AS {select};")
    queries["lasting"] = stream_join(chance, "INNER", bounded=False)
    weir.execute(f"CREATE STREAM lasting WITH (STATE_TTL='1 DAY') AS {queries['lasting']};")
    queries["bounded"] = stream_join(chance, "INNER")
    weir.execute(f"CREATE STREAM bounded AS {queries['bounded']};")

    feed(weir, chance, events)

    check(weir, load_oracle(events), queries)


@pytest.mark.parametrize(("broker", "seed"), SEEDS[:3], indirect=["broker"])
def test_streams_with_no_bound_match_sqlite(new_weir: Callable[..., Weir], seed: int) -> None:
    chance = random.Random(seed)
    events = [e for e in placed_by_key(random_events(chance, 1)) if e.topic.startswith("s")][:120]
    weir = start_server(new_weir, chance)
    declare_sources(weir, {name: chance.randint(1, 3) for name in ("s1", "s2")})
    queries = {f"streams_{kind}": stream_join(chance, kind, bounded=False) for kind in KINDS}
    queries["grouped"] = (
        "SELECT a.g AS ak, COUNT(*) AS bk, COUNT(DISTINCT a.v) AS av, COUNT(DISTINCT b.v) AS bv"
        f" FROM s1 a {chance.choice(KINDS)} JOIN s2 b ON {condition(chance)}"
        " WHERE a.g IS NOT NULL GROUP BY a.g"
    )
    for name, select in queries.items():
        weir.execute(f"CREATE {'STREAM' if 'INNER' in name else 'TABLE'} {name} AS {select};")

    feed(weir, chance, events)

    check(weir, load_oracle(events), queries)


@pytest.mark.parametrize(("broker", "seed"), SEEDS[:3], indirect=["broker"])
def test_final_results_meet_rows_and_each_other_as_in_sqlite(
    new_weir: Callable[..., Weir], seed: int
) -> None:
    chance = random.Random(seed)
    events = [e for e in placed_by_key(random_events(chance, 1)) if e.topic.startswith("s")]
    events += [Event(s, p, END, "z", None, -1) for s in ("s1", "s2") for p in range(3)]
    weir = start_server(new_weir, chance)
    declare_sources(weir, {"s1": 3, "s2": 3})
    size = chance.choice([100, 300])
    joins = {
        "paired": "SELECT a.k AS ak, b.since AS bk, a.v AS av, b.v AS bv FROM ({s1}) a"
        " JOIN ({s2}) b ON a.since = b.since AND a.v <= b.v",
        "awaited": "SELECT a.k AS ak, b.k AS bk, a.v AS av, b.since AS bv FROM s1 a JOIN ({s2}) b"
        f" ON a.v = b.v AND a.ROWTIME BETWEEN b.since AND b.since + {size - 1}",
    }
    final = (
        "SELECT k, WINDOWSTART AS since, MAX(v) AS v FROM {}"
        f" WINDOW TUMBLING (SIZE {size} MILLISECONDS) GROUP BY k EMIT FINAL"
    )
    model = (
        f"SELECT k, ROWTIME / {size} * {size} AS since, MAX(v) AS v FROM {{}}"
        f" WHERE ROWTIME < {END} GROUP BY 1, 2"
    )

    def over(join: str, windows: str) -> str:
        return join.format(s1=windows.format("s1"), s2=windows.format("s2"))

    for name, join in joins.items():
        weir.execute(f"CREATE STREAM {name} AS {over(join, final)};")

    feed(weir, chance, events)

    check(weir, load_oracle(events), {name: over(join, model) for name, join in joins.items()})


@pytest.mark.parametrize(("broker", "seed"), SEEDS[:3], indirect=["broker"])
def test_a_stream_meets_a_table_on_any_columns_as_in_sqlite(new_weir, seed):
    chance = random.Random(seed)
    events = placed_by_key(random_events(chance, 1))
    weir = start_server(new_weir, chance)
    declare_sources(weir, {name: chance.randint(1, 3) for name in ("s1", "s2", "t1", "t2")})
    queries = {
        f"lookups{i}": f"SELECT {COLUMNS} FROM s1 a {chance.choice(KINDS[:2])} JOIN t1 b"
        f" ON {equality}{chance.choice(PREDICATES)} AND TRUE"
        for i, equality in enumerate(EQUALITIES)
    }
    for name, select in queries.items():
        weir.execute(f"CREATE STREAM {name} AS {select};")

    # SQLite has only the table's last rows, so all of its changes come first.
    feed(weir, chance, of(events, "t1"))
    weir.sync()
    feed(weir, chance, of(events, "s1"))

    check(weir, load_oracle(events), queries)


@pytest.mark.parametrize(("broker", "seed"), SEEDS[:6], indirect=["broker"])
def test_streams_bounded_by_a_predicate_match_sqlite(new_weir, seed):
    chance = random.Random(seed)
    events = [e for e in placed_by_key(random_events(chance, 1)) if e.topic.startswith("s")]
    weir = start_server(new_weir, chance)
    declare_sources(weir, {name: chance.randint(1, 3) for name in ("s1", "s2")})
    queries = {f"streams_{kind}": stream_join(chance, kind) for kind in KINDS}
    # These take the time of every key past the last window.
    events += [Event("s1", None, END, k, g, v) for k in KEYS for g in KEYS for v in LAST_VALUES]
    for topic in ("s1", "s2"):
        weir.produce(weir.topic(topic), [event.record() for event in of(events, topic)])
    for name, select in queries.items():
        weir.execute(f"CREATE STREAM {name} AS {select};")

    check(
        weir,
        load_oracle(events),
        queries,
        ignored=lambda row: row[2] in LAST_VALUES or row[3] in LAST_VALUES,
    )

    # A query that answers once needs no bound, and pads every row when its input ends.
    once = stream_join(chance, "FULL", bounded=False)
    once = once.replace(COLUMNS, "COUNT(*), COUNT(a.k), COUNT(b.k)")
    assert weir.rows(once + ";") == list(load_oracle(events).execute(once))


@pytest.mark.parametrize("broker", ["embedded"], indirect=True)
def test_rows_wait_for_their_windows_result_and_no_longer(new_weir):
    """The highest price is always the same, so one task of the join gets all the results."""
    weir = new_weir({"commit.interval.ms": 1, "weir.partition.idle.timeout.ms": 3_600_000})
    weir.start()
    weir.execute(f"""CREATE STREAM bids (lot INT, price INT) WITH (
          KAFKA_TOPIC='{weir.topic("bids")}', VALUE_FORMAT='JSON', PARTITIONS=4,
          WATERMARK_DELAY='4 SECONDS');
        CREATE STREAM best AS SELECT lot FROM bids b JOIN
          (SELECT MAX(price) AS most FROM bids WINDOW TUMBLING (SIZE 10 SECONDS) EMIT FINAL) m
          ON price = most AND b.ROWTIME BETWEEN m.WINDOWSTART AND m.WINDOWEND - 1;""")
    chance = random.Random(1)
    bids = [
        (lot, 100 if lot % 10 == 0 else chance.randrange(100), 14_000 + lot * 300 - late)
        for lot in range(6000)
        for late in [chance.randrange(4000) if lot % 10 else 0]
    ]
    for first in range(0, len(bids), 200):
        batch = [record(None, {"lot": n, "price": p}, at, n % 4) for n, p, at in bids[first:][:200]]
        weir.produce(weir.topic("bids"), batch)
        weir.sync()
    closed = (min(at for _, _, at in bids[-4:]) - 4000) // 10_000 * 10_000
    found = sorted(lot for _, (lot,) in decoded(weir.read(weir.topic("BEST"))))
    assert found == [lot for lot, price, at in bids if price == 100 and at < closed]
    assert scrape(weir, "CSAS_BEST_0")["expired_rows_total"] > 0.8 * len(bids)


@pytest.mark.parametrize("broker", ["embedded"], indirect=True)
def test_rows_far_behind_the_window_results_may_wait_in_a_backlog(weir):
    """Their matches take several turns, when their own side's rows have all been dropped."""
    for name in ("asks", "offers"):
        weir.execute(f"""CREATE STREAM {name} (lot INT, text STRING) WITH (
            KAFKA_TOPIC='{weir.topic(name)}', VALUE_FORMAT='JSON', PARTITIONS=2,
            WATERMARK_DELAY='1 SECOND');""")
    weir.execute("""CREATE STREAM met AS SELECT a.text AS ask, LEN(o.text) AS size FROM asks a JOIN
        (SELECT MAX(lot) AS lot, MAX(text) AS text FROM offers
         WINDOW HOPPING (SIZE 20 SECONDS, ADVANCE BY 1 SECOND) EMIT FINAL) o
        ON a.lot = o.lot AND a.ROWTIME BETWEEN o.WINDOWSTART AND o.WINDOWEND - 1;""")

    def send(topic, rows):
        batch = [record(None, {"lot": 1, "text": t}, at, p) for t, at in rows for p in (0, 1)]
        weir.produce(weir.topic(topic), batch)
        weir.sync()

    send("asks", [("first", 100_000)])
    send("offers", [("x" * 50_000, 100_000), ("", 900_000), ("", 1_000_000)])
    send("asks", [(str(n), 100_000) for n in range(20)])
    found = Counter(row for _, row in decoded(weir.read(weir.topic("MET"))))
    assert found == {(ask, 50_000): 2 * 20 for ask in ["first", *map(str, range(20))]}
