"""The queries, and the steady traffic of input and pull queries."""

import json
import random
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

from server import RawRecord
from service import UNANSWERED, Failure, Node, Service

PARTITIONS = 3
SHOPS = [f"shop{n}" for n in range(8)]
USERS = [f"user{n}" for n in range(12)]
WINDOW = 5000
GRACE = 2000
RETENTION = 20_000
GAP = 1500
WITHIN = 1000
SINKS = ["RUNNING", "TOTALS", "WINDOWS", "CLOSED", "SESSIONS", "PAID"]

# How partitions interleave is left to chance. A result that counts the rows from each says exactly
# which rows it stands for, so that the model can check every update, and not just the last.
MEASURES = ", ".join(
    [f"SUM(CASE WHEN lane = {p} THEN 1 ELSE 0 END) AS lane{p}" for p in range(PARTITIONS)]
    + ["COUNT(*) AS n", "SUM(amount) AS total"]
)
TUMBLING = f"""WINDOW TUMBLING (SIZE {WINDOW} MILLISECONDS, RETENTION {RETENTION} MILLISECONDS,
    GRACE PERIOD {GRACE} MILLISECONDS)"""
STATEMENTS = f"""
    CREATE STREAM IF NOT EXISTS orders (id BIGINT, lane INT, shop STRING, buyer STRING, amount INT)
      WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON');
    CREATE STREAM IF NOT EXISTS payments (id BIGINT, bill STRING)
      WITH (KAFKA_TOPIC='payments', VALUE_FORMAT='JSON');
    CREATE TABLE IF NOT EXISTS totals AS SELECT shop, {MEASURES} FROM orders GROUP BY shop;
    CREATE TABLE IF NOT EXISTS windows AS SELECT shop, {MEASURES} FROM orders {TUMBLING}
      GROUP BY shop;
    CREATE TABLE IF NOT EXISTS closed AS SELECT shop, {MEASURES} FROM orders {TUMBLING}
      GROUP BY shop EMIT FINAL;
    CREATE TABLE IF NOT EXISTS sessions AS SELECT buyer, {MEASURES} FROM orders
      WINDOW SESSION ({GAP} MILLISECONDS, GRACE PERIOD 1 DAY) GROUP BY buyer;
    CREATE STREAM IF NOT EXISTS paid AS SELECT bill, o.id AS ordered, p.id AS payment
      FROM orders o JOIN payments p WITHIN {WITHIN} MILLISECONDS GRACE PERIOD 1 DAY
      ON o.shop = p.bill;
    SET 'cache.max.bytes.buffering'='0';
    CREATE TABLE IF NOT EXISTS running AS SELECT shop, {MEASURES} FROM orders GROUP BY shop;"""

COLUMNS = ", ".join([f"lane{p}" for p in range(PARTITIONS)] + ["n", "total"])
PULLS = {
    "RUNNING": f"SELECT shop, {COLUMNS} FROM running",
    "TOTALS": f"SELECT shop, {COLUMNS} FROM totals",
    "WINDOWS": f"SELECT shop, WINDOWSTART, {COLUMNS} FROM windows",
    "CLOSED": f"SELECT shop, WINDOWSTART, {COLUMNS} FROM closed",
    "SESSIONS": f"SELECT buyer, WINDOWSTART, WINDOWEND, {COLUMNS} FROM sessions",
}

Rows = list[tuple[Any, ...]]


def create_queries(service: Service) -> None:
    server = service.nodes[0].server

    def create() -> list[Any]:
        # A topic that weir made for a table would be compacted, and not keep every update.
        for topic in ["orders", "payments", *SINKS]:
            server.create_topic(topic, PARTITIONS)
        return server.execute(STATEMENTS)

    service.eventually("the statements", create)


class Traffic:
    """Sends input and pull queries until it is stopped, and keeps what the servers answered."""

    def __init__(self, service: Service, seed: int) -> None:
        self._service = service
        self._random = random.Random(seed)
        self._lock = threading.Lock()
        self._time = 1_000_000
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._errors: list[Exception] = []
        self._stored: Counter[str] = Counter()
        # By id. A record whose request failed may or may not be in its topic.
        self.sent: dict[int, RawRecord] = {}
        self.acknowledged: set[int] = set()
        self.answers: list[tuple[str, Rows]] = []

    def start(self) -> None:
        """Every shop has a row before the first pull query, so an answer without one is a part."""
        self._insist([self._order(n % PARTITIONS, shop, 0) for n, shop in enumerate(SHOPS)])
        self._service.sync()
        # Each node has clients of its own, so that one that hangs holds up no other.
        for node in self._service.nodes:
            for action in (self._send_some, self._pull):
                thread = threading.Thread(target=self._repeat, args=(action, node), daemon=True)
                self._threads.append(thread)
                thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def finish(self) -> None:
        """Stop, and bring all partitions to one time, so that the same windows close everywhere."""
        self.stop()
        for thread in self._threads:
            thread.join()
        if self._errors:
            raise Failure(f"a request was answered wrongly: {self._errors[0]!r}")
        self._time += WINDOW + GRACE
        self._insist([self._order(lane, SHOPS[0], 0) for lane in range(PARTITIONS)])

    def await_progress(self) -> None:
        """Until each shop's count has passed its orders that are acknowledged now.

        POST /sync would commit without a pause, and take much longer on a small machine.
        """

        def counts() -> dict[str, int]:
            rows = self._service.spared()[0].server.rows("SELECT shop, n FROM totals;")
            return dict(rows)

        stored = self._stored.copy()
        self._service.eventually(
            "new input to be counted", lambda: all(n > stored[s] for s, n in counts().items())
        )

    def _repeat(self, action: Callable[[Node], None], node: Node) -> None:
        while not self._stopping.wait(0.12 * len(self._service.nodes)):
            try:
                action(node)
            except UNANSWERED:
                pass
            except Exception as error:
                self._errors.append(error)

    def _send_some(self, node: Node) -> None:
        chance = self._random
        orders = []
        for _ in range(chance.randint(5, 15)):
            with self._lock:
                self._time += chance.randrange(200)
            # Some are so far out of order that they are late.
            delay = chance.randrange(3 * WINDOW if chance.random() < 0.1 else GRACE)
            orders.append(self._order(chance.randrange(PARTITIONS), chance.choice(SHOPS), delay))
        self._send(node, "orders", orders)
        payments = [{"bill": chance.choice(SHOPS)} for _ in range(chance.randint(1, 3))]
        lane = chance.randrange(PARTITIONS)
        self._send(node, "payments", [(each, self._time, lane) for each in payments])

    def _pull(self, node: Node) -> None:
        table = self._random.choice(list(PULLS))
        where = f" WHERE buyer = '{self._random.choice(USERS)}'" if table == "SESSIONS" else ""
        self.answers.append((table, node.server.rows(f"{PULLS[table]}{where};")))

    def _order(self, lane: int, shop: str, delay: int) -> tuple[dict[str, Any], int, int]:
        buyer, amount = self._random.choice(USERS), self._random.randint(1, 1_000_000)
        return (
            {"lane": lane, "shop": shop, "buyer": buyer, "amount": amount},
            self._time - delay,
            lane,
        )

    def _insist(self, orders: list[tuple[dict[str, Any], int, int]]) -> None:
        node = self._service.nodes[0]
        self._service.eventually("input", lambda: self._send(node, "orders", orders))

    def _send(self, node: Node, topic: str, rows: list[tuple[dict[str, Any], int, int]]) -> bool:
        batch = {}
        with self._lock:
            for fields, time, lane in rows:
                new_id = len(self.sent)
                value = json.dumps({"id": new_id} | fields).encode()
                batch[new_id] = self.sent[new_id] = RawRecord(None, value, time, [], lane)
        node.server.produce(topic, list(batch.values()))
        with self._lock:
            self.acknowledged |= batch.keys()
            self._stored.update(fields["shop"] for fields, _, _ in rows if topic == "orders")
        return True
