"""Measures what a server holds on Kafka: with state far above its limit, and with idle queries."""

import http.client
import json
import sys
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from broker import PARTITIONS, Broker
from server import RawRecord, Server, running_server
from serving import WrongAnswer
from usage import Usage, measure

TIMEOUT_SECONDS = 1800

LIMIT_BYTES = 128 << 20
DOCUMENT_BYTES = 1000
# Four of five records bring a document.
BIG_STATE_RECORDS = (10 * LIMIT_BYTES // DOCUMENT_BYTES // 4 + 1) * 5
DOCUMENTS = """
CREATE STREAM edits (id BIGINT, text STRING, crc BIGINT)
  WITH (KAFKA_TOPIC='{source}', VALUE_FORMAT='JSON');
CREATE TABLE documents AS
  SELECT id, COUNT(*) AS n, SUM(crc) AS crc, LATEST_BY_OFFSET(text) AS text
  FROM edits GROUP BY id;"""

SHOPS = 20
ORDERS = 2000
USERS = 500
ITEMS = 100
# Longer than it takes a partition to count as idle, which is the last thing to be committed.
SETTLE_SECONDS = 15
IDLE_SECONDS = 30
SOURCES = """
CREATE STREAM orders{n} (buyer STRING KEY, item INT, price BIGINT)
  WITH (KAFKA_TOPIC='{prefix}orders{n}', VALUE_FORMAT='JSON', PARTITIONS={partitions});
CREATE TABLE users{n} (id STRING PRIMARY KEY, region INT)
  WITH (KAFKA_TOPIC='{prefix}users{n}', VALUE_FORMAT='JSON', PARTITIONS={partitions});"""
# Each query of a shop, with the rows of its result. The orders are one second apart.
MIX = [
    ("STREAM cheap{n} AS SELECT * FROM orders{n} WHERE item < 10", ORDERS // 10),
    ("STREAM taxed{n} AS SELECT buyer, price * 2 AS gross FROM orders{n}", ORDERS),
    ("TABLE spent{n} AS SELECT buyer, SUM(price) AS x FROM orders{n} GROUP BY buyer", USERS),
    ("TABLE sold{n} AS SELECT item, COUNT(*) AS x FROM orders{n} GROUP BY item", ITEMS),
    ("TABLE regions{n} AS SELECT region, COUNT(*) AS x FROM users{n} GROUP BY region", 10),
    (
        "TABLE hourly{n} AS SELECT item, MAX(price) AS x FROM orders{n}"
        " WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY item",
        ITEMS,
    ),
    (
        "TABLE moving{n} AS SELECT item, AVG(price) AS x FROM orders{n}"
        " WINDOW HOPPING (SIZE 4 HOURS, ADVANCE BY 1 HOUR) GROUP BY item",
        4 * ITEMS,
    ),
    (
        "TABLE visits{n} AS SELECT buyer, COUNT(*) AS x FROM orders{n}"
        " WINDOW SESSION (30 MINUTES) GROUP BY buyer",
        USERS,
    ),
    (
        "STREAM placed{n} AS SELECT buyer, price, region FROM orders{n}"
        " JOIN users{n} ON buyer = id",
        ORDERS,
    ),
    (
        "STREAM billed{n} AS SELECT o.buyer, price, gross FROM orders{n} o"
        " JOIN taxed{n} t WITHIN 1 MINUTE GRACE PERIOD 1 HOUR ON o.buyer = t.buyer",
        ORDERS,
    ),
]
IDLE_QUERIES = SHOPS * len(MIX)


def keep_big_state(binary: Path, folder: Path, broker: Broker, records: int) -> Usage:
    """Builds the table, and reads all of it back. The peak is that of both."""
    source = broker.generated("documents", records)

    def work() -> None:
        server.execute(DOCUMENTS.format(source=source))
        server.sync()
        _check_documents(server, records // 5 * 4)

    with _serving(binary, folder, broker, {"weir.memory.limit": LIMIT_BYTES}) as server:
        usage = measure(work, server.process.pid, broker.pid)
        server.stop()
        state = sum(file.stat().st_size for file in (server.data / "state").glob("*.sst"))
    peak = usage.peak_rss_mb * 1e6
    print(
        f"big-state: the state on disk is {state / LIMIT_BYTES:.1f} times the limit of"
        f" {LIMIT_BYTES / 1e6:.0f} MB, and the peak {peak / LIMIT_BYTES:.0%} of it",
        file=sys.stderr,
    )
    return usage


def _check_documents(server: Server, documents: int) -> None:
    seen = bytearray(documents)
    for row in _streamed_rows(server, "SELECT * FROM documents;"):
        number, edits, crc, text = row
        is_whole = crc == zlib.crc32(f"{number}{text}".encode())
        if seen[number] or not is_whole or edits != (2 if number % 4 == 0 else 1):
            raise WrongAnswer(f"the table has the wrong or repeated row {str(row)[:200]}")
        seen[number] = 1
    if missing := seen.count(0):
        raise WrongAnswer(f"the table lacks {missing} of {documents} documents")


def _streamed_rows(server: Server, sql: str) -> Iterator[list[Any]]:
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, TIMEOUT_SECONDS)) as client:
        client.request("POST", "/query-stream", json.dumps({"sql": sql}))
        response, rest = client.getresponse(), b""
        while data := response.read(1 << 20):
            *lines, rest = (rest + data).split(b"\n")
            for item in map(json.loads, lines):
                if isinstance(item, list):
                    yield item
                elif "columnNames" not in item:
                    raise WrongAnswer(f"{sql} failed: {item}")


def leave_queries_idle(binary: Path, folder: Path, broker: Broker) -> Usage:
    """CPU time is that of the idle spell alone. The peak is that of the server's whole life."""
    with _serving(binary, folder, broker, {}) as server:
        prefix = server.settings["ksql.output.topic.name.prefix"]
        for shop in range(SHOPS):
            server.execute(SOURCES.format(n=shop, prefix=prefix, partitions=PARTITIONS))
            server.execute("".join(f"CREATE {sql.format(n=shop)};" for sql, _ in MIX))
            _fill_shop(server, f"{prefix}users{shop}", f"{prefix}orders{shop}")
        server.sync()
        for shop in range(SHOPS):
            for sql, expected in MIX:
                name = sql.split()[1].format(n=shop)
                if (rows := len(server.rows(f"SELECT * FROM {name};"))) != expected:
                    raise WrongAnswer(f"{name} has {rows} rows, and should have {expected}")
        time.sleep(SETTLE_SECONDS)
        usage = measure(lambda: time.sleep(IDLE_SECONDS), server.process.pid, broker.pid)
        queries = server.execute("SHOW QUERIES;")[0]["queries"]
        if (running := sum(query["state"] == "RUNNING" for query in queries)) != IDLE_QUERIES:
            raise WrongAnswer(f"{running} of {IDLE_QUERIES} queries are running")
    share = usage.cpu_seconds / usage.wall_seconds
    print(f"many-queries: {IDLE_QUERIES} idle queries take {share:.1%} of a core", file=sys.stderr)
    return usage


def _fill_shop(server: Server, users: str, orders: str) -> None:
    def record(user: int, value: dict[str, int], second: int) -> RawRecord:
        return RawRecord(f"user-{user}".encode(), json.dumps(value).encode(), hour + second * 1000)

    hour = (int(time.time()) // 3600 - 2) * 3_600_000
    server.produce(users, [record(n, {"region": n % 10}, -1) for n in range(USERS)])
    server.sync()
    values = ({"item": n % ITEMS, "price": n} for n in range(ORDERS))
    server.produce(orders, [record(n % USERS, value, n) for n, value in enumerate(values)])


@contextmanager
def _serving(binary: Path, folder: Path, broker: Broker, more: dict[str, Any]) -> Iterator[Server]:
    run = f"run{uuid.uuid4().hex[:8]}"
    settings = {
        "bootstrap.servers": broker.address,
        "ksql.service.id": run,
        "ksql.output.topic.name.prefix": f"{run}-",
        "ksql.streams.auto.offset.reset": "earliest",
        "ksql.streams.num.stream.threads": 2,
    }
    try:
        with running_server(binary, settings | more, TIMEOUT_SECONDS, folder) as server:
            yield server
    finally:
        broker.delete_topics_with(run)
