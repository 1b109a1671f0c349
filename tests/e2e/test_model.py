"""Random queries over random input, in random batches and through restarts, against a model."""

import itertools
import random
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest

from harness import compacted, decoded, record

KEYS = ["a", "b", "c", "d", "e"]
KEEP = "RETENTION 30 DAYS"

AGGREGATES = {
    "COUNT(*)": len,
    "COUNT(v)": lambda values: len(present(values)),
    "SUM(v)": lambda values: sum(present(values)),
    "MIN(v)": lambda values: min(present(values), default=None),
    "MAX(v)": lambda values: max(present(values), default=None),
    "COUNT(DISTINCT v)": lambda values: len(set(present(values))),
}


def present(values):
    return [value for value in values if value is not None]


@dataclass(frozen=True)
class Event:
    topic: str
    partition: int | None
    time: int
    key: str
    group: str | None
    value: int | None
    deletes: bool = False

    def record(self):
        value = None if self.deletes else {"g": self.group, "v": self.value}
        return record(self.key, value, self.time, self.partition)


def random_events(chance, partitions):
    """Two streams out of order, spread by chance, and two tables spread by their keys."""
    events = []
    for number in range(chance.randint(150, 400)):
        topic = chance.choice(["s1", "s1", "s1", "s2", "t1", "t2"])
        is_table = topic.startswith("t")
        events.append(
            Event(
                topic,
                None if is_table else chance.randrange(partitions),
                10_000 + 10 * number - chance.choice([0, 0, 30, chance.randrange(600)]),
                chance.choice(KEYS),
                chance.choice([*KEYS, None]),
                chance.choice([*range(10), None]),
                is_table and chance.random() < 0.2,
            )
        )
    return events


def random_filter(chance):
    bound = chance.randrange(6)
    return chance.choice(
        [
            ("TRUE", lambda e: True),
            (f"v > {bound}", lambda e: e.value is not None and e.value > bound),
            ("v IS NULL OR v % 2 = 0", lambda e: e.value is None or e.value % 2 == 0),
            ("k IN ('a', 'b', 'c')", lambda e: e.key in "abc"),
        ]
    )


def of(events, topic):
    return [event for event in events if event.topic == topic]


def latest(events, topic):
    return {key: e for key, e in {e.key: e for e in of(events, topic)}.items() if not e.deletes}


def with_lane_times(events):
    """Each event, with the latest time of its own partition so far."""
    times = defaultdict(int)
    for event in events:
        times[event.partition] = max(times[event.partition], event.time)
        yield event, times[event.partition]


def time_windows(events, size, advance, grace):
    groups = defaultdict(list)
    for event, seen in with_lane_times(events):
        for start in range(event.time // advance * advance, event.time - size, -advance):
            if start + size + grace > seen:
                groups[event.group, start].append(event.value)
    return groups


def sessions(events, gap, grace):
    groups = {}
    for event, seen in with_lane_times(events):
        near = [
            (key, start, end)
            for key, start, end in groups
            if key == event.group and start - gap <= event.time <= end + gap
        ]
        start = min([event.time, *(session[1] for session in near)])
        end = max([event.time, *(session[2] for session in near)])
        if end + gap + grace >= seen:
            values = [value for session in near for value in groups.pop(session)]
            groups[event.group, start, end] = [*values, event.value]
    return groups


@dataclass(frozen=True)
class Query:
    kind: str
    select: str
    expected: object
    window_bytes: int = 0
    is_final: bool = False


def aggregate_query(chance, events, partitions, kind):
    condition, passes = random_filter(chance)
    calls = chance.sample(sorted(AGGREGATES), 3)
    rows = [e for e in of(events, "s1") if passes(e) and e.group is not None]
    size, grace = chance.choice([100, 300]), chance.choice([0, 50, 200])
    is_final = kind != "none" and chance.random() < 0.4
    last_seen = dict((event.partition, seen) for event, seen in with_lane_times(rows))
    watermark = min(last_seen.get(partition, 0) for partition in range(partitions))
    window, window_bytes = "", 0
    if kind == "none":
        groups = {key: [e.value for e in rows if e.group == key] for key in {e.group for e in rows}}
    elif kind == "session":
        # Which session a late row meets depends on how partitions interleave, and a closed session
        # that retention keeps can open again.
        gap, grace = 60, grace if partitions == 1 and not is_final else 700
        window, window_bytes = f"SESSION ({gap} MILLISECONDS, ", 16
        groups = sessions(rows, gap, grace)
        groups = {g: v for g, v in groups.items() if not is_final or g[2] + gap + grace < watermark}
    else:
        advance = size if kind == "tumbling" else 70
        hop = "" if kind == "tumbling" else f"ADVANCE BY {advance} MILLISECONDS, "
        window, window_bytes = f"{kind} (SIZE {size} MILLISECONDS, {hop}", 8
        groups = time_windows(rows, size, advance, grace)
        groups = {
            g: v for g, v in groups.items() if not is_final or g[1] + size + grace <= watermark
        }
    window = window and f"WINDOW {window}{KEEP}, GRACE PERIOD {grace} MILLISECONDS)"
    return Query(
        "TABLE",
        f"SELECT g, {', '.join(calls)} FROM s1 {window} WHERE {condition} GROUP BY g"
        f" EMIT {'FINAL' if is_final else 'CHANGES'}",
        {group: tuple(AGGREGATES[c](values) for c in calls) for group, values in groups.items()},
        window_bytes,
        is_final,
    )


def filter_query(chance, events):
    condition, passes = random_filter(chance)
    rows = Counter((e.key, (e.value,)) for e in of(events, "s1") if passes(e))
    return Query("STREAM", f"SELECT k, v FROM s1 WHERE {condition}", rows)


def retracting_query(chance, events):
    condition, passes = random_filter(chance)
    rows = [e for e in latest(events, "t1").values() if passes(e) and e.group is not None]
    groups = {key: [e.value for e in rows if e.group == key] for key in {e.group for e in rows}}
    return Query(
        "TABLE",
        f"SELECT g, COUNT(*), SUM(v) FROM t1 WHERE {condition} GROUP BY g HAVING COUNT(*) > 0",
        {group: (len(values), sum(present(values))) for group, values in groups.items()},
    )


def stream_join_query(chance, events):
    within = chance.choice([20, 100])
    pairs = itertools.product(of(events, "s1"), of(events, "s2"))
    return Query(
        "STREAM",
        f"SELECT s1.g, s1.v, s2.v FROM s1 JOIN s2 WITHIN {within} MILLISECONDS"
        " GRACE PERIOD 1 HOUR ON s1.g = s2.g",
        Counter(
            (left.group, (left.value, right.value))
            for left, right in pairs
            if left.group and left.group == right.group and abs(left.time - right.time) <= within
        ),
    )


def table_join_query(chance, events, column):
    kind = chance.choice(["INNER", "LEFT"])
    right = latest(events, "t2")
    expected = {}
    for key, left in latest(events, "t1").items():
        match = right.get(left.key if column == "k" else left.group)
        if match or kind == "LEFT":
            expected[key] = (left.value, match and match.value)
    select = f"SELECT t1.k, t1.v, t2.v FROM t1 {kind} JOIN t2 ON t1.{column} = t2.k"
    return Query("TABLE", select, expected)


def feed(weir, chance, events):
    while events:
        size = chance.choice([1, 5, 40, 150])
        batch, events = events[:size], events[size:]
        for topic in {event.topic for event in batch}:
            weir.produce(weir.topic(topic), [event.record() for event in of(batch, topic)])
        if chance.random() < 0.5:
            weir.sync()
        if chance.random() < 0.25:
            chance.choice([weir.stop, weir.kill])()
            if chance.random() < 0.4:
                shutil.rmtree(weir.data / "state")
            weir.start()


def declare_sources(weir, partitions):
    for name in ("s1", "s2", "t1", "t2"):
        kind, key = ("TABLE", "PRIMARY KEY") if name.startswith("t") else ("STREAM", "KEY")
        weir.execute(f"""CREATE {kind} {name} (k STRING {key}, g STRING, v INT) WITH (
            KAFKA_TOPIC='{weir.topic(name)}', VALUE_FORMAT='JSON', PARTITIONS={partitions});""")


def start_server(new_weir, chance):
    weir = new_weir(
        {
            "cache.max.bytes.buffering": chance.choice([0, 2000, 10_000_000]),
            "num.stream.threads": chance.randint(1, 3),
            "weir.partition.idle.timeout.ms": 3_600_000,
        }
    )
    weir.start()
    return weir


SEEDS = [*(("embedded", seed) for seed in range(16)), ("kafka", 100)]


@pytest.mark.parametrize(("broker", "seed"), SEEDS, indirect=["broker"])
def test_random_queries_match_the_model(new_weir, seed):
    chance = random.Random(seed)
    partitions = chance.choice([1, 3])
    events = random_events(chance, partitions)
    windows = ["none", "tumbling", "hopping", "session"]
    queries = [
        filter_query(chance, events),
        *(aggregate_query(chance, events, partitions, kind) for kind in windows),
        retracting_query(chance, events),
        stream_join_query(chance, events),
        table_join_query(chance, events, "k"),
        table_join_query(chance, events, "g"),
    ]
    weir = start_server(new_weir, chance)
    declare_sources(weir, partitions)
    for number, query in enumerate(queries):
        weir.execute(f"CREATE {query.kind} q{number} AS {query.select};")

    feed(weir, chance, events)
    weir.sync()

    for number, query in enumerate(queries):
        changes = decoded(weir.read(weir.topic(f"Q{number}")), query.window_bytes)
        if query.kind == "STREAM":
            assert Counter(changes) == query.expected, query.select
        elif query.is_final:
            assert Counter(changes) == Counter(query.expected.items()), query.select
        else:
            assert compacted(changes) == query.expected, query.select
            rows = weir.rows(f"SELECT * FROM q{number};")
            width = 3 if query.window_bytes else 1
            assert Counter(row[width:] for row in rows) == Counter(query.expected.values())


@pytest.mark.parametrize(("broker", "seed"), [*SEEDS[:6], SEEDS[-1]], indirect=["broker"])
@pytest.mark.parametrize(
    "backlog", ["before the query", "during a pause", "during a pause and a kill"]
)
def test_joins_take_a_backlog_in_time_order(new_weir, seed, backlog):
    chance = random.Random(seed)
    partitions = chance.choice([2, 4])
    events = sorted(random_events(chance, partitions), key=lambda event: event.time)
    weir = start_server(new_weir, chance)
    declare_sources(weir, partitions)
    joins = """
        CREATE STREAM looked_up AS SELECT s1.g, s1.v, t1.v FROM s1 JOIN t1 ON s1.g = t1.k;
        CREATE STREAM paired AS SELECT s1.g, s1.v, s2.v FROM s1
          LEFT JOIN s2 WITHIN 100 MILLISECONDS GRACE PERIOD 1 MILLISECOND ON s1.g = s2.g;"""
    # Rows that no other matches take time past the last window.
    events += [Event("s2", p, 99_000 + p, "z", key, 0) for p in range(partitions) for key in KEYS]
    if backlog == "before the query":
        feed(weir, chance, events)
        weir.execute(joins)
    else:
        weir.execute(joins)
        weir.sync()
        weir.execute("PAUSE ALL;")
        for topic in ("s1", "s2", "t1"):
            weir.produce(weir.topic(topic), [event.record() for event in of(events, topic)])
        if backlog.endswith("kill"):
            weir.kill()
            weir.start()
        weir.execute("RESUME ALL;")
    weir.sync()

    looked_up, paired = Counter(), Counter()
    for row in of(events, "s1"):
        if match := latest([e for e in events if e.time <= row.time], "t1").get(row.group):
            looked_up[row.group, (row.value, match.value)] += 1
        near = [e for e in of(events, "s2") if abs(e.time - row.time) <= 100]
        values = [e.value for e in near if row.group and e.group == row.group]
        paired.update((row.group, (row.value, value)) for value in values or [None])
    assert Counter(decoded(weir.read(weir.topic("LOOKED_UP")))) == looked_up
    assert Counter(decoded(weir.read(weir.topic("PAIRED")))) == paired
