"""Gives a counting build of weir everyday work, so that the compiler learns which code is hot.

usage: training.py BINARY

It is a shop on the embedded log, and shares no data with the benchmarks that judge the result.
"""

import json
import random
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from server import RawRecord, Rejected, Server, ServerFault, running_server

ORDERS = 400_000
ORDERS_PER_SHIPMENT = 5
CUSTOMERS = 50_000
PARTITIONS = 4
START = 1_700_000_000_000
SETTINGS = {
    "ksql.streams.auto.offset.reset": "earliest",
    # Threads would lose each other's counts.
    "ksql.streams.num.stream.threads": 1,
    # Small enough for state to leave the caches.
    "weir.memory.limit": 512 << 20,
}

TIMED = "VALUE_FORMAT='JSON', TIMESTAMP='at_time', WATERMARK_DELAY='2 SECONDS'"
SOURCES = f"""
CREATE STREAM orders (id BIGINT, customer BIGINT, item INT, cents BIGINT, weight DOUBLE,
  country STRING, page STRING, at_time TIMESTAMP, note STRING) WITH (KAFKA_TOPIC='orders', {TIMED});
CREATE STREAM shipments (order_id BIGINT, carrier STRING, at_time TIMESTAMP, label STRING)
  WITH (KAFKA_TOPIC='shipments', {TIMED});
CREATE TABLE customers (id BIGINT PRIMARY KEY, name STRING)
  WITH (KAFKA_TOPIC='customers', FORMAT='JSON');"""
QUERIES = [
    "STREAM copied AS SELECT * FROM orders",
    "STREAM taxed AS SELECT id, cents * 1.19 AS gross, at_time, note FROM orders",
    "STREAM sampled AS SELECT id, item FROM orders WHERE id % 50 = 0 AND country IN ('DE', 'FR')",
    """STREAM pages AS SELECT id, SPLIT(page, '/')[2] AS section, UCASE(country) AS country,
      CASE WHEN cents > 5000 THEN 'large' ELSE 'small' END AS size FROM orders""",
    """TABLE spent AS SELECT customer, COUNT(*) AS n, SUM(cents) AS total, MIN(cents) AS least,
      COUNT(*) FILTER (WHERE cents >= 1000 AND cents < 5000) AS usual
      FROM orders GROUP BY customer""",
    "TABLE latest AS SELECT id, COUNT(*) AS n, SUM(cents) AS total FROM orders GROUP BY id",
    """TABLE daily WITH (KEY_FORMAT='JSON') AS
      SELECT item, day, MAX(cents) AS most, COUNT(DISTINCT customer) AS buyers
      FROM (SELECT *, FORMAT_TIMESTAMP(at_time, 'yyyy-MM-dd') AS day FROM orders)
      GROUP BY item, day""",
    """TABLE countries AS SELECT country, COUNT(*) AS n, AVG(weight) AS weight FROM orders
      WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY country""",
    """TABLE trends AS SELECT item, COUNT(*) AS n FROM orders
      WINDOW HOPPING (SIZE 20 SECONDS, ADVANCE BY 5 SECONDS) GROUP BY item EMIT FINAL""",
    """TABLE visits AS SELECT customer, COUNT(*) AS n FROM orders
      WINDOW SESSION (30 SECONDS) GROUP BY customer EMIT FINAL""",
    "STREAM named AS SELECT customer, name, cents FROM orders JOIN customers c ON customer = c.id",
    """STREAM shipped AS SELECT id, carrier, note FROM orders
      JOIN shipments WITHIN 20 SECONDS GRACE PERIOD 5 SECONDS ON id = order_id""",
    "STREAM tracked AS SELECT id, cents, label FROM orders JOIN shipments ON id = order_id",
    """STREAM shares AS WITH sums AS (SELECT item, SUM(cents) AS total FROM orders
        WINDOW TUMBLING (SIZE 5 SECONDS) GROUP BY item EMIT FINAL)
      SELECT o.item, id, cents * 100 / total AS share FROM orders o JOIN sums s ON o.item = s.item
      WHERE at_time >= FROM_UNIXTIME(s.WINDOWSTART) AND at_time < FROM_UNIXTIME(s.WINDOWEND)""",
    """TABLE largest WITH (KEY_FORMAT='JSON') AS SELECT item, id, cents, note,
      ROW_NUMBER() OVER (PARTITION BY item ORDER BY cents DESC, id) AS place
      FROM orders QUALIFY place <= 3""",
]


def main() -> None:
    rng = random.Random(1)
    with running_server(Path(sys.argv[1]), SETTINGS, timeout=1800, parent=None) as server:
        write(server, "customers", customers(rng))
        write(server, "orders", orders(rng))
        write(server, "shipments", shipments(rng))
        server.execute(SOURCES)
        for query in QUERIES:
            server.execute(f"CREATE {query};")
            server.sync()
        for customer in range(2000):
            server.rows(f"SELECT * FROM spent WHERE customer = {customer};")
        # The counts are written when it ends in good order.
        server.stop()


def write(server: Server, topic: str, records: Iterator[RawRecord]) -> None:
    server.create_topic(topic, PARTITIONS)
    while batch := list(islice(records, 5000)):
        server.produce(topic, batch)


def customers(rng: random.Random) -> Iterator[RawRecord]:
    for number in range(CUSTOMERS):
        yield RawRecord(as_json(number), as_json({"name": text(rng, 20)}), START)


def orders(rng: random.Random) -> Iterator[RawRecord]:
    for number in range(ORDERS):
        row = {
            "id": number,
            "customer": (number // 8 + int(rng.paretovariate(0.5))) % CUSTOMERS,
            "item": number // 40 + int(rng.paretovariate(0.4)) % 500,
            "cents": int(rng.lognormvariate(8, 2)) + 1,
            "weight": round(rng.uniform(0, 30), 2),
            "country": rng.choice(["DE", "FR", "US", "JP", "BR"]),
            "page": f"/{text(rng, 10)}/{text(rng, 30)}",
            "at_time": START + number - rng.randrange(500),
            "note": text(rng, 120),
        }
        yield RawRecord(None, as_json(row), START, partition=number % PARTITIONS)


def shipments(rng: random.Random) -> Iterator[RawRecord]:
    for number in range(0, ORDERS, ORDERS_PER_SHIPMENT):
        row = {
            "order_id": number - rng.randrange(1000),
            "carrier": text(rng, 10),
            "at_time": START + number,
            "label": text(rng, 500),
        }
        yield RawRecord(None, as_json(row), START, partition=number % PARTITIONS)


def text(rng: random.Random, longest: int) -> str:
    return rng.randbytes(rng.randint(1, longest // 2)).hex()


def as_json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


if __name__ == "__main__":
    try:
        main()
    except (Rejected, ServerFault) as error:
        sys.exit(f"training: {error}")
