"""Aggregates with far more keys than their cache holds."""

import random
from collections import Counter, defaultdict

import pytest

from harness import compacted, decoded, record

HOUR = 3_600_000
WINDOW = "WINDOW TUMBLING (SIZE 1 HOUR, RETENTION 1 DAY, GRACE PERIOD 0 SECONDS)"


@pytest.fixture
def visits(weir):
    """Pages that seldom come back soon, over two hours, and a last one that closes both."""
    chance = random.Random(5)
    rows = [(f"page-{chance.randrange(6000)}", n * HOUR // 10_000) for n in range(20_000)]
    rows.append(("last", 2 * HOUR))
    weir.execute(f"""CREATE STREAM visits (page STRING KEY, ms INT) WITH (
        KAFKA_TOPIC='{weir.topic("visits")}', VALUE_FORMAT='JSON', PARTITIONS=1);""")
    weir.produce(weir.topic("visits"), [record(page, {"ms": 2}, time) for page, time in rows])
    return rows


def run(weir, sql):
    weir.execute(sql, {"ksql.streams.cache.max.bytes.buffering": 20_000})
    weir.sync()


def test_rows_that_pass_the_cache_by_count_once(weir, visits):
    run(weir, "CREATE TABLE pages AS SELECT page, SUM(ms) AS ms FROM visits GROUP BY page;")
    changes = decoded(weir.read(weir.topic("PAGES")))
    counts = Counter(page for page, _ in visits)
    assert compacted(changes) == {page: (2 * n,) for page, n in counts.items()}
    history = defaultdict(list)
    for page, row in changes:
        history[page].append(row)
    assert all(rows == sorted(set(rows)) for rows in history.values())


def test_a_large_state_brings_the_cache_back(weir, visits):
    # Few enough to end before the cache would be tried again anyway.
    cold = [record(f"cold-{n}", {"ms": 1}, 0) for n in range(1500)]
    weir.produce(weir.topic("visits"), cold + [record("hot", {"ms": 1}, 0)] * 900)
    run(
        weir,
        """CREATE TABLE lists AS SELECT page, ARRAY_LENGTH(COLLECT_LIST(RPAD(page, 50, '.'))) AS n
            FROM visits WHERE ms = 1 GROUP BY page;""",
    )
    hot = [n for page, (n,) in decoded(weir.read(weir.topic("LISTS"))) if page == "hot"]
    assert hot[-1] == 900
    assert len(hot) < 100


def test_rows_that_pass_the_cache_by_take_their_last_result_back(weir, visits):
    run(
        weir,
        """CREATE TABLE sizes AS SELECT n, COUNT(*) AS pages
            FROM (SELECT page, COUNT(*) AS n FROM visits GROUP BY page) p GROUP BY n;""",
    )
    sizes = Counter(Counter(page for page, _ in visits).values())
    assert {n: pages for n, pages in weir.rows("SELECT * FROM sizes;") if pages} == sizes


@pytest.mark.parametrize("emit", ["CHANGES", "FINAL"])
def test_windows_hold_all_rows_whatever_the_cache_does(weir, visits, emit):
    run(
        weir,
        f"""CREATE TABLE hourly AS SELECT page, COUNT(*) AS n FROM visits {WINDOW}
            GROUP BY page EMIT {emit};""",
    )
    counted = visits if emit == "CHANGES" else visits[:-1]
    counts = Counter((page, time // HOUR * HOUR) for page, time in counted)
    changes = decoded(weir.read(weir.topic("HOURLY")), 8)
    assert compacted(changes) == {window: (n,) for window, n in counts.items()}
