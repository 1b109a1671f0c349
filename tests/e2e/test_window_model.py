"""The property test for delays, late rows, sliding windows, time zones and rollups."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import compacted, decoded
from test_model import AGGREGATES, feed, of, present, random_events, start_server, with_lane_times

MINUTE = 60_000
ZONE = "Europe/Berlin"
# A day or so before its clocks change.
EVES = [datetime(2025, 3, 28, 20, tzinfo=UTC), datetime(2025, 10, 24, 20, tzinfo=UTC)]


@dataclass
class World:
    chance: random.Random
    partitions: int
    # Each length of time is so many milliseconds.
    unit: int
    delay: int
    events: list

    def timed(self):
        """Each row that has a group, with the time of its own partition."""
        rows = [event for event in self.events if event.group is not None]
        return [(event, seen - self.delay) for event, seen in with_lane_times(rows)]

    def watermark(self):
        return min({event.partition: seen for event, seen in self.timed()}.values())

    def pick(self, *lengths):
        return self.chance.choice(lengths) * self.unit

    def grace_for_windows_made_by_rows(self):
        """Which of those a late row meets depends on how partitions interleave."""
        return self.pick(0, 50, 200) if self.partitions == 1 else self.pick(700)


@dataclass
class Windows:
    clause: str
    grace: int
    # The values of each (group, start), or (group, start, end) for sessions.
    groups: dict = field(default_factory=lambda: defaultdict(list))
    # The first time past each window, and the rows that came from then on.
    due: dict = field(default_factory=dict)
    corrections: Counter = field(default_factory=Counter)
    late: list = field(default_factory=list)

    def sql(self, more=""):
        return f"WINDOW {self.clause}, GRACE PERIOD {self.grace} MILLISECONDS{more})"


def on_grid(world, clause, bounds_of):
    windows = Windows(clause, world.pick(0, 50, 200))
    for event, seen in world.timed():
        bounds = [each for each in bounds_of(event.time) if each[1] + windows.grace > seen]
        for start, end in bounds:
            windows.groups[event.group, start].append(event.value)
            windows.due[event.group, start] = end
            windows.corrections[event.group, start] += end <= seen
        windows.late += [] if bounds else [event]
    return windows


def hopping(world, size, advance):
    def bounds_of(time):
        starts = range(time // advance * advance, max(time - size, -1), -advance)
        return [(start, start + size) for start in starts]

    kind, hop = "TUMBLING", ""
    if advance != size:
        kind, hop = "HOPPING", f", ADVANCE BY {advance} MILLISECONDS"
    return on_grid(world, f"{kind} (SIZE {size} MILLISECONDS{hop}", bounds_of)


def in_zone(world):
    hours = world.chance.choice([6, 24])

    def bounds_of(time):
        local = datetime.fromtimestamp(time // 1000, ZoneInfo(ZONE))
        start = local.replace(hour=local.hour // hours * hours, minute=0, second=0, fold=0)
        return [tuple(int(t.timestamp()) * 1000 for t in (start, start + timedelta(hours=hours)))]

    return on_grid(world, f"TUMBLING (SIZE {hours} HOURS, TIME ZONE '{ZONE}'", bounds_of)


def sliding(world):
    size = world.pick(70, 200)
    windows = Windows(f"SLIDING (SIZE {size} MILLISECONDS", world.grace_for_windows_made_by_rows())
    kept = defaultdict(list)
    for event, seen in world.timed():
        rows = [*kept[event.group], event]
        starts = {max(row.time - size, 0) for row in rows} | {row.time + 1 for row in rows}
        held = {
            start: [row.value for row in rows if start <= row.time <= start + size]
            for start in starts
            if start + size + windows.grace >= seen
        }
        if not any(start <= event.time <= start + size for start in held):
            windows.late.append(event)
            continue
        kept[event.group] = rows
        for start in filter(held.get, held):
            windows.groups[event.group, start] = held[start]
            windows.due[event.group, start] = start + size + 1
    return windows


def sessions(world):
    gap = world.pick(60)
    clause = f"SESSION ({gap} MILLISECONDS, RETENTION 30 DAYS"
    windows = Windows(clause, world.grace_for_windows_made_by_rows())
    for event, seen in world.timed():
        near = [
            (group, start, end)
            for group, start, end in windows.groups
            if group == event.group and start - gap <= event.time <= end + gap
        ]
        start = min([event.time, *(session[1] for session in near)])
        end = max([event.time, *(session[2] for session in near)])
        if end + gap + windows.grace < seen:
            windows.late.append(event)
            continue
        values = [value for session in near for value in windows.groups.pop(session)]
        windows.groups[event.group, start, end] = [*values, event.value]
        windows.due[event.group, start, end] = end + gap + 1
    return windows


def is_emitted(world, emit, due, grace):
    return emit == "CHANGES" or due + (grace if emit == "FINAL" else 0) <= world.watermark()


def check_table(weir, name, emit, expected, window_bytes=8):
    changes = decoded(weir.read(weir.topic(name.upper())), window_bytes)
    assert compacted(changes) == expected, name
    assert emit != "FINAL" or len(changes) == len(expected), name
    return changes


def start_windows(weir, world, name, windows, emits=("CHANGES", "FINAL", "ON WATERMARK")):
    """Returns what checks the query's results."""
    calls = world.chance.sample(sorted(AGGREGATES), 3)
    emit = world.chance.choice(emits)
    keeps_late = world.chance.random() < 0.6
    clause = windows.sql(f", LATE ROWS INTO {name}_late" if keeps_late else "")
    sql = f"CREATE TABLE {name} AS SELECT g, {', '.join(calls)} FROM s1 {clause} GROUP BY g"
    print(sql, emit)
    weir.execute(f"{sql} EMIT {emit};")

    def check():
        expected = {
            window: tuple(AGGREGATES[call](values) for call in calls)
            for window, values in windows.groups.items()
            if is_emitted(world, emit, windows.due[window], windows.grace)
        }
        changes = check_table(weir, name, emit, expected, 16 if "SESSION" in clause else 8)
        if emit == "ON WATERMARK" and world.partitions == 1 and windows.corrections:
            assert Counter(window for window, _ in changes) == {
                w: min(windows.corrections[w] + 1, len(windows.groups[w])) for w in expected
            }, name
        if keeps_late:
            late = weir.read(weir.topic(f"{name.upper()}_LATE"))
            assert Counter(zip((r.timestamp for r in late), decoded(late), strict=True)) == Counter(
                (e.time, (e.key, (e.group, e.value))) for e in windows.late
            ), name

    return check


def start_slices(weir, world, name, ordered):
    """Rows are combined once for all their windows, unless an aggregate needs their order."""
    windows = hopping(world, world.pick(210, 300), world.pick(70))
    emit = world.chance.choice(["CHANGES", "FINAL"])
    calls = {call: AGGREGATES[call] for call in ("COUNT(*)", "SUM(v)", "MAX(v)")}
    if ordered and world.partitions == 1:
        calls["LATEST_BY_OFFSET(v, FALSE)"] = lambda values: values[-1]
    weir.execute(f"""SET 'cache.max.bytes.buffering'='{world.chance.choice([2000, 10_000_000])}';
        CREATE TABLE {name} AS SELECT g, {", ".join(calls)} FROM s1 {windows.sql()}
        GROUP BY g EMIT {emit};""")
    expected = {
        window: tuple(call(values) for call in calls.values())
        for window, values in windows.groups.items()
        if is_emitted(world, emit, windows.due[window], windows.grace)
    }
    return lambda: check_table(weir, name, emit, expected)


def start_rollup(weir, world, name, from_topic, regroups):
    """Rolls up by a key that changes with the finer result, so that updates move between groups."""
    size = world.pick(100)
    fine = hopping(world, size, size // 2 if regroups else size)
    coarse_size = size if regroups else 3 * size
    coarse = fine.clause if regroups else f"TUMBLING (SIZE {coarse_size} MILLISECONDS"
    fine_emit = world.chance.choice(["CHANGES", "FINAL", "ON WATERMARK"])
    emit = "CHANGES" if from_topic else world.chance.choice(["CHANGES", "FINAL"])
    source = f"SELECT g, COUNT(*) AS n, SUM(v) AS v FROM s1 {fine.sql()} GROUP BY g"
    source += f" EMIT {fine_emit}"
    if from_topic:
        weir.execute(f"CREATE TABLE {name}_fine AS {source};")
    sql = f"""CREATE TABLE {name} AS SELECT CAST(n % 2 AS STRING) AS odd, COUNT(*), SUM(v), MAX(n)
        FROM {f"{name}_fine" if from_topic else f"({source})"}
        WINDOW {coarse}) WHERE n < 5 GROUP BY CAST(n % 2 AS STRING) EMIT {emit};"""
    print(source, sql)
    weir.execute(sql)

    def check():
        groups = defaultdict(list)
        for window, values in fine.groups.items():
            start = window[1] if regroups else window[1] // coarse_size * coarse_size
            if (
                len(values) < 5
                and is_emitted(world, fine_emit, fine.due[window], fine.grace)
                and is_emitted(world, emit, start + coarse_size, fine.grace)
            ):
                groups[str(len(values) % 2), start].append(values)
        expected = {
            group: (len(rows), sum(sum(present(row)) for row in rows), max(map(len, rows)))
            for group, rows in groups.items()
        }
        check_table(weir, name, emit, expected)

    return check


def random_world(seed):
    chance = random.Random(seed)
    partitions, unit = [1, 3][seed % 2], [1, MINUTE][seed // 2 % 2]
    epoch = 0 if unit == 1 else int(chance.choice(EVES).timestamp()) * 1000
    events = [
        replace(event, time=epoch + max(event.time - 9_900, 1) * unit)
        for event in of(random_events(chance, partitions), "s1")
    ]
    return World(chance, partitions, unit, chance.choice([0, 40]) * unit, events)


@pytest.mark.parametrize("broker", ["embedded"], indirect=True)
@pytest.mark.parametrize("seed", range(8))
def test_random_windows_match_the_model(new_weir, seed):
    world = random_world(seed)
    weir = start_server(new_weir, world.chance)
    weir.execute(f"""CREATE STREAM s1 (k STRING KEY, g STRING, v INT) WITH (
        KAFKA_TOPIC='{weir.topic("s1")}', VALUE_FORMAT='JSON', PARTITIONS={world.partitions},
        WATERMARK_DELAY='{world.delay} MILLISECONDS');""")
    size = world.pick(100, 300)
    checks = [
        start_windows(weir, world, "tumbling", hopping(world, size, size)),
        start_windows(weir, world, "hopping", hopping(world, size, world.pick(70))),
        start_windows(weir, world, "sliding", sliding(world)),
        start_windows(weir, world, "sessions", sessions(world), ["CHANGES", "ON WATERMARK"]),
        start_windows(weir, world, "zoned", in_zone(world)),
        start_rollup(weir, world, "of_topic", True, world.chance.random() < 0.3),
        start_rollup(weir, world, "of_subquery", False, world.chance.random() < 0.3),
        start_slices(weir, world, "sliced", False),
        start_slices(weir, world, "unsliced", True),
    ]

    feed(weir, world.chance, world.events)
    weir.sync()

    for check in checks:
        check()
