"""Whenever the server dies, each input record counts exactly once in every table and sink."""

import http.client
import json
import random
import shutil
import signal
from collections import Counter, defaultdict
from contextlib import suppress

import pytest

from harness import compacted, decoded, record, wait_for

PARTITIONS = 3
WINDOW = 10_000
CRASH_POINTS = ["before-broker-commit", "after-broker-commit", "after-state-write"]


class Load:
    """Seeded orders, in time order but for a second of disorder."""

    def __init__(self, weir, seed):
        self.weir = weir
        self.random = random.Random(seed)
        self.sent = 0

    def send(self):
        batch = []
        for _ in range(self.random.randint(20, 200)):
            self.sent += 1
            order = {
                "id": self.sent,
                "shop": f"shop{self.random.randrange(12)}",
                "amount": self.random.randint(1, 50),
                "at": 1_000_000 + 20 * self.sent - self.random.randrange(1000),
            }
            batch.append(record(None, order, order["at"], self.sent % PARTITIONS))
        self.weir.produce(self.weir.topic("orders"), batch)

    def send_until_crash(self):
        def has_crashed():
            try:
                self.send()
            except (OSError, http.client.HTTPException):
                return True
            return False

        wait_for(has_crashed, "the crash point")
        assert self.weir.wait() == -signal.SIGKILL


def create_queries(weir):
    # A topic that weir made for a table would be compacted, and not keep every update.
    weir.create_topic(weir.topic("COUNTS"), PARTITIONS)
    weir.execute(f"""
        CREATE STREAM orders (id INT, shop STRING, amount INT, `at` BIGINT)
          WITH (KAFKA_TOPIC='{weir.topic("orders")}', VALUE_FORMAT='JSON', PARTITIONS={PARTITIONS});
        CREATE STREAM large AS SELECT id FROM orders WHERE amount > 25;
        CREATE TABLE sales AS SELECT shop, COUNT(*) AS n, SUM(amount) AS total FROM orders
          WINDOW TUMBLING (SIZE {WINDOW} MILLISECONDS, RETENTION 1 DAY, GRACE PERIOD 1 HOUR)
          GROUP BY shop;
        SET 'cache.max.bytes.buffering'='0';
        CREATE TABLE counts AS SELECT shop, COUNT(*) AS n FROM orders GROUP BY shop;""")


def check_results(weir):
    weir.sync()
    # A request that the crash cut off may or may not have been stored, so the topic is the truth.
    orders = [json.loads(each.value) for each in weir.read(weir.topic("orders"))]
    counts = Counter(order["shop"] for order in orders)
    sales = defaultdict(lambda: (0, 0))
    for order in orders:
        group = order["shop"], order["at"] // WINDOW * WINDOW
        sales[group] = sales[group][0] + 1, sales[group][1] + order["amount"]

    large = sorted(value[0] for _, value in decoded(weir.read(weir.topic("LARGE"))))
    assert large == sorted(order["id"] for order in orders if order["amount"] > 25)

    updates = defaultdict(list)
    for shop, (count,) in decoded(weir.read(weir.topic("COUNTS"))):
        updates[shop].append(count)
    assert updates == {shop: list(range(1, count + 1)) for shop, count in counts.items()}
    assert dict(weir.rows("SELECT shop, n FROM counts;")) == counts

    assert compacted(decoded(weir.read(weir.topic("SALES")), 8)) == sales
    rows = weir.rows("SELECT shop, WINDOWSTART, n, total FROM sales;")
    assert sorted(rows) == sorted(group + result for group, result in sales.items())


@pytest.mark.parametrize("seed", [1, 2])
def test_results_stay_exact_through_seeded_crashes(new_weir, seed):
    chance = random.Random(seed)
    weir = new_weir({"ksql.streams.commit.interval.ms": 10, "ksql.streams.num.stream.threads": 2})
    load = Load(weir, seed)
    weir.start()
    create_queries(weir)
    load.send()
    weir.sync()
    weir.stop()

    endings = [*CRASH_POINTS, "kill", "kill and wipe", "sigterm"]
    chance.shuffle(endings)
    for ending in endings:
        if ending in CRASH_POINTS:
            weir.environment = {"WEIR_CRASH_AT": f"{ending}:{chance.randint(3, 12)}"}
            weir.start()
            load.send_until_crash()
            weir.environment = {}
            continue
        weir.start()
        load.send()
        weir.sync()
        for _ in range(chance.randint(1, 10)):
            load.send()
        weir.stop() if ending == "sigterm" else weir.kill()
        if ending == "kill and wipe":
            shutil.rmtree(weir.data / "state")

    weir.start()
    load.send()
    check_results(weir)


def test_a_crash_before_the_state_write_replays_only_the_tail(weir):
    load = Load(weir, 3)
    create_queries(weir)
    for _ in range(5):
        load.send()
    weir.sync()
    weir.stop()
    assert "restoring" not in weir.log

    weir.environment = {"WEIR_CRASH_AT": "after-broker-commit:12"}
    weir.start()
    load.send_until_crash()
    weir.environment = {}
    weir.start()

    check_results(weir)
    assert "offsets 0 to" not in weir.log


def test_at_least_once_loses_nothing_in_a_crash(new_weir):
    weir = new_weir({"processing.guarantee": "at_least_once"})
    weir.start()
    create_queries(weir)
    weir.stop()
    weir.environment = {"WEIR_CRASH_AT": "before-broker-commit:4"}
    weir.start()
    Load(weir, 4).send_until_crash()
    weir.environment = {}
    weir.start()
    weir.sync()

    orders = [json.loads(each.value) for each in weir.read(weir.topic("orders"))]
    large = {value[0] for _, value in decoded(weir.read(weir.topic("LARGE")))}
    assert large == {order["id"] for order in orders if order["amount"] > 25}
    counts = dict(weir.rows("SELECT shop, n FROM counts;"))
    assert all(counts[shop] >= n for shop, n in Counter(o["shop"] for o in orders).items())


@pytest.mark.parametrize("ending", ["none", "after-state-write"])
def test_a_large_table_is_whole_once_it_has_caught_up(new_weir, ending):
    """Its commits wait in memory meanwhile, to be written together."""
    keys, rounds = 3000, 20
    weir = new_weir({"ksql.streams.commit.interval.ms": 1, "cache.max.bytes.buffering": 0})
    weir.start()
    weir.execute(f"""CREATE STREAM visits (page STRING KEY, n INT)
        WITH (KAFKA_TOPIC='{weir.topic("visits")}', VALUE_FORMAT='JSON', PARTITIONS=1);
        CREATE TABLE pages AS SELECT page, SUM(n) AS n FROM visits GROUP BY page;
        PAUSE ALL;""")
    for _ in range(rounds):
        weir.produce(weir.topic("visits"), [record(f"{k:040}", {"n": k}, 1) for k in range(keys)])
    if ending != "none":
        weir.stop()
        weir.environment = {"WEIR_CRASH_AT": f"{ending}:4"}
        weir.start()
        with suppress(OSError, http.client.HTTPException):
            weir.execute("RESUME ALL;")
        assert weir.wait() == -signal.SIGKILL
        weir.environment = {}
        weir.start()
    weir.execute("RESUME ALL;")
    weir.sync()
    assert dict(weir.rows("SELECT page, n FROM pages;")) == {
        f"{k:040}": k * rounds for k in range(keys)
    }
