"""What the queries must give, worked out from the input topics alone."""

import json
import struct
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from server import RawRecord
from service import Failure
from workload import GAP, GRACE, PARTITIONS, RETENTION, SHOPS, WINDOW, WITHIN, Rows

# A shop or a buyer, and then its window's start, or its session's start and end.
Key = tuple[Any, ...]
# The rows from each partition, their count, and their sum.
Measures = tuple[int, ...]
WIDTH = PARTITIONS + 2


@dataclass(frozen=True)
class Order:
    id: int
    lane: int
    shop: str
    buyer: str
    amount: int
    time: int


def measure(orders: list[Order]) -> Measures:
    lanes = Counter(order.lane for order in orders)
    return (*(lanes[p] for p in range(PARTITIONS)), len(orders), sum(o.amount for o in orders))


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


def require_same(what: str, found: Iterable[Any], expected: Iterable[Any]) -> None:
    have, want = Counter(found), Counter(expected)
    lost, extra = list((want - have).elements()), list((have - want).elements())
    require(
        not lost and not extra,
        f"{what}: {len(lost)} missing, such as {lost[:3]}, "
        f"and {len(extra)} repeated or wrong, such as {extra[:3]}",
    )


class Group:
    """The orders of one key, in the order of each partition."""

    def __init__(self) -> None:
        self.lanes: list[list[Order]] = [[] for _ in range(PARTITIONS)]
        self._sums = [[0] for _ in range(PARTITIONS)]

    def add(self, order: Order) -> None:
        self.lanes[order.lane].append(order)
        self._sums[order.lane].append(self._sums[order.lane][-1] + order.amount)

    def first(self, counts: Iterable[int]) -> list[Order]:
        return [o for lane, n in zip(self.lanes, counts, strict=False) for o in lane[:n]]

    def whole(self) -> Measures:
        return measure([order for lane in self.lanes for order in lane])

    def has_been(self, measures: Measures) -> bool:
        """Whether they are right for the first so many orders of each partition."""
        *counts, count, total = measures
        sums = list(zip(self._sums, counts, strict=True))
        return (
            all(0 <= n < len(lane) for lane, n in sums)
            and count == sum(counts) > 0
            and total == sum(lane[n] for lane, n in sums)
        )


def sessions_of(orders: list[Order]) -> dict[Key, Measures]:
    """Of one buyer."""
    runs: list[list[Order]] = []
    for order in sorted(orders, key=lambda each: each.time):
        if not runs or order.time - runs[-1][-1].time > GAP:
            runs.append([])
        runs[-1].append(order)
    return {(run[0].buyer, run[0].time, run[-1].time): measure(run) for run in runs}


class Model:
    """Each check raises Failure."""

    def __init__(self, orders: list[RawRecord], payments: list[RawRecord]) -> None:
        self._orders = [Order(**json.loads(r.value or ""), time=r.timestamp) for r in orders]
        self._payments = [(json.loads(r.value or ""), r.timestamp) for r in payments]
        self._groups: defaultdict[Key, Group] = defaultdict(Group)
        self._buyers: defaultdict[str, Group] = defaultdict(Group)
        latest = [0] * PARTITIONS
        for order in self._orders:
            self._groups[order.shop,].add(order)
            self._buyers[order.buyer].add(order)
            latest[order.lane] = max(latest[order.lane], order.time)
            start = order.time // WINDOW * WINDOW
            if start + WINDOW + GRACE > latest[order.lane]:
                self._groups[order.shop, start].add(order)
        self._watermark = min(latest)

        totals = {key: group.whole() for key, group in self._groups.items() if len(key) == 1}
        windows = {key: group.whole() for key, group in self._groups.items() if len(key) == 2}
        sessions: dict[Key, Measures] = {}
        for group in self._buyers.values():
            sessions |= sessions_of(group.first(group.whole()))
        self._tables = {"RUNNING": totals, "TOTALS": totals, "SESSIONS": sessions}
        self._tables |= {"WINDOWS": windows, "CLOSED": windows}

    def check_sink(self, name: str, records: list[RawRecord]) -> None:
        if name == "PAID":
            found = [(r.key, *json.loads(r.value or "").values(), r.timestamp) for r in records]
            require_same("the records of PAID", found, self._pairs())
            return
        changes = [_change(name, record) for record in records]
        expected = self._tables[name]
        if name == "CLOSED":
            closed = [e for e in expected.items() if e[0][1] + WINDOW + GRACE <= self._watermark]
            require_same("the records of CLOSED", changes, closed)
            return
        table: dict[Key, Measures] = {}
        deleted: set[Key] = set()
        for key, measures in changes:
            what = f"the record {key} = {measures} of {name}, after {table.get(key)},"
            require(key not in deleted, f"{what} follows the key's deletion")
            if measures is None:
                require(key not in expected, f"{what} deletes a row that must stay")
                deleted.add(key)
                table.pop(key, None)
                continue
            require(self._has_been(key, measures), f"{what} is wrong")
            steps = [a - b for a, b in zip(measures, table.get(key, (0,) * WIDTH), strict=True)]
            require(min(steps) >= 0 and any(steps), f"{what} repeats or goes back")
            require(name != "RUNNING" or steps[PARTITIONS] == 1, f"{what} skips an update")
            table[key] = measures
        require_same(f"the last records of {name}", table.items(), expected.items())

    def check_table(self, name: str, rows: Rows) -> None:
        """Once all input is committed."""
        expected = [key + measures for key, measures in self._tables[name].items()]
        if name in ("WINDOWS", "CLOSED"):
            expected = [row for row in expected if row[1] > self._watermark - RETENTION]
        require_same(f"the table {name}", rows, expected)

    def check_answer(self, name: str, rows: Rows) -> None:
        """An answer from the middle of the run may be behind, but neither wrong nor a part."""
        what = f"a pull query on {name} during the run"
        keys = [row[:-WIDTH] for row in rows]
        require(len(set(keys)) == len(keys), f"{what} gave a key twice: {rows}")
        if name == "SESSIONS" and rows:
            counts = [sum(row[p - WIDTH] for row in rows) for p in range(PARTITIONS)]
            sessions = sessions_of(self._buyers[rows[0][0]].first(counts))
            require_same(what, rows, [key + measures for key, measures in sessions.items()])
            return
        for row in rows:
            require(self._has_been(row[:-WIDTH], row[-WIDTH:]), f"{what} gave the wrong row {row}")
        if name in ("RUNNING", "TOTALS"):
            require_same(what, keys, [(shop,) for shop in SHOPS])

    def _has_been(self, key: Key, measures: Measures) -> bool:
        if len(key) < 3:
            return self._groups[key].has_been(measures)
        buyer, start, end = key
        lanes = zip(self._buyers[buyer].lanes, measures, strict=False)
        orders = [o for lane, n in lanes for o in [o for o in lane if start <= o.time <= end][:n]]
        return sessions_of(orders) == {key: measures}

    def _pairs(self) -> list[tuple[Any, ...]]:
        orders = sorted(self._orders, key=lambda order: order.time)
        times = [order.time for order in orders]
        return [
            (order.shop.encode(), order.id, payment["id"], max(time, order.time))
            for payment, time in self._payments
            for order in orders[
                bisect_left(times, time - WITHIN) : bisect_right(times, time + WITHIN)
            ]
            if order.shop == payment["bill"]
        ]


def _change(sink: str, record: RawRecord) -> tuple[Key, Measures | None]:
    bounds = {"WINDOWS": 1, "CLOSED": 1, "SESSIONS": 2}.get(sink, 0)
    key = record.key or b""
    text = key[: len(key) - 8 * bounds]
    # A session's key ends in its end, and then its start.
    window = reversed(struct.unpack(f">{bounds}q", key[len(text) :]))
    value = None if record.value is None else tuple(json.loads(record.value).values())
    return (text.decode(), *window), value
