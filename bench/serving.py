"""Loads a server on the embedded log with pull and push queries, and checks every answer."""

import json
import random
import re
import resource
import selectors
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from server import Server, running_server
from usage import Usage, measure

TIMEOUT_SECONDS = 120
TICK_SECONDS = 0.05

PULL_CONNECTIONS = 64
UPDATES_PER_TICK = 50
PAYMENTS = """
CREATE STREAM payments (account STRING KEY, amount BIGINT)
  WITH (KAFKA_TOPIC='payments', VALUE_FORMAT='JSON', PARTITIONS=4);
CREATE TABLE balances AS
  SELECT account, COUNT(*) AS n, SUM(amount) AS total FROM payments GROUP BY account;"""

PUSH_QUERIES = 1000
REGIONS = 10
ORDERS_PER_TICK = 100
ORDERS = """
CREATE STREAM orders (id BIGINT, region INT, item STRING, price DOUBLE)
  WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=4);"""

LAST_CHUNK = b"\r\n0\r\n\r\n"


class WrongAnswer(Exception):
    """A query gave rows that its input does not explain, or stopped short."""


def look_up_keys(binary: Path, folder: Path, keys: int, lookups: int) -> Usage:
    """Each payment's amount is its account's number, so a row shows whether it is whole."""
    updates: Counter[int] = Counter()

    def pay(accounts: Iterable[int]) -> None:
        records = [{"key": f"account-{n}", "value": {"amount": n}} for n in accounts]
        _write(server, "payments", records)

    def update() -> None:
        accounts = [random.randrange(keys) for _ in range(UPDATES_PER_TICK)]
        updates.update(accounts)
        pay(accounts)

    def work() -> None:
        with _repeating(update):
            _pull(server, (random.randrange(keys) for _ in range(lookups)), updates, is_final=False)

    with _serving(binary, folder) as server:
        server.execute(PAYMENTS)
        for first in range(0, keys, 10_000):
            pay(range(first, min(first + 10_000, keys)))
        server.sync()
        usage = measure(work, server.process.pid)
        server.sync()
        _pull(server, iter(updates), updates, is_final=True)
    return usage


def _pull(server: Server, accounts: Iterator[int], updates: Counter[int], is_final: bool) -> None:
    """Each connection asks for the next account once it has its answer."""
    asked: dict[socket.socket, int] = {}

    def ask(client: socket.socket) -> bool:
        if (account := next(accounts, None)) is None:
            return False
        asked[client] = account
        client.sendall(_request(f"SELECT * FROM balances WHERE account = 'account-{account}';"))
        return True

    def check(client: socket.socket, reply: bytearray) -> bool:
        account = asked[client]
        most = 1 + updates[account]
        counts = range(most if is_final else 1, most + 1)
        rows = _rows(reply)
        if not any(rows == [f'"account-{account}",{n},{n * account}'.encode()] for n in counts):
            raise WrongAnswer(f"account {account} has {most} payments, but got {bytes(reply)!r}")
        return ask(client)

    with _connections(server, PULL_CONNECTIONS) as clients:
        _receive([client for client in clients if ask(client)], LAST_CHUNK, check)


def push_rows(binary: Path, folder: Path, rows: int) -> Usage:
    """Half of the rows come at a steady rate, and then the rest at once."""
    regions: dict[socket.socket, int] = {}
    expected = [
        sorted(f'{n},"item-{n % 1000}"'.encode() for n in range(region, rows, REGIONS))
        for region in range(REGIONS)
    ]

    def order(ids: range) -> None:
        values = (
            {"id": n, "region": n % REGIONS, "item": f"item-{n % 1000}", "price": n / 8}
            for n in ids
        )
        _write(server, "orders", [{"key": str(value["id"]), "value": value} for value in values])

    def produce() -> None:
        for first in range(0, rows // 2, ORDERS_PER_TICK):
            order(range(first, min(first + ORDERS_PER_TICK, rows // 2)))
            time.sleep(TICK_SECONDS)
        order(range(rows // 2, rows))

    def check(client: socket.socket, reply: bytearray) -> bool:
        got, wanted = sorted(_rows(reply)), expected[regions[client]]
        if got != wanted:
            missed = sorted(set(wanted) - set(got))
            raise WrongAnswer(f"a push query missed {len(missed)} rows, such as {missed[:3]}")
        return False

    def work() -> None:
        with _connections(server, PUSH_QUERIES) as clients, ThreadPoolExecutor(1) as producer:
            for number, client in enumerate(clients):
                region = regions[client] = number % REGIONS
                select = f"SELECT id, item FROM orders WHERE region = {region}"
                client.sendall(_request(f"{select} EMIT CHANGES LIMIT {len(expected[region])};"))
            # A query's header promises it every later row.
            _receive(clients, b"}\n\r\n", lambda client, reply: False)
            produced = producer.submit(produce)
            _receive(clients, LAST_CHUNK, check)
            produced.result()

    with _serving(binary, folder) as server:
        server.execute(ORDERS)
        return measure(work, server.process.pid)


@contextmanager
def _serving(binary: Path, folder: Path) -> Iterator[Server]:
    settings = {"ksql.streams.num.stream.threads": 2}
    with running_server(binary, settings, TIMEOUT_SECONDS, folder) as server:
        yield server


def _write(server: Server, topic: str, records: Sequence[object]) -> None:
    server.call("POST", f"/topics/{topic}/records", records)


@contextmanager
def _repeating(action: Callable[[], None]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        due = time.monotonic()
        while not stop.wait(due - time.monotonic()):
            action()
            due += TICK_SECONDS

    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        done.result()


@contextmanager
def _connections(server: Server, count: int) -> Iterator[list[socket.socket]]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with ExitStack() as stack:
        address = ("127.0.0.1", server.port)
        yield [stack.enter_context(socket.create_connection(address)) for _ in range(count)]


def _request(sql: str) -> bytes:
    body = json.dumps({"sql": sql})
    head = "POST /query-stream HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json"
    return f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def _rows(reply: bytearray) -> list[bytes]:
    """What is between each row's brackets."""
    return re.findall(rb"\n\[(.*)\]\n", bytes(reply))


def _receive(
    clients: list[socket.socket], end: bytes, take: Callable[[socket.socket, bytearray], bool]
) -> None:
    """Hands `take` what each client gets up to `end`, for as long as it returns true."""
    with selectors.DefaultSelector() as selector:
        for client in clients:
            selector.register(client, selectors.EVENT_READ, (client, bytearray()))
        while selector.get_map():
            if not (ready := selector.select(TIMEOUT_SECONDS)):
                raise WrongAnswer(f"{len(selector.get_map())} queries are still short of rows")
            for key, _ in ready:
                client, reply = key.data
                reply += (data := client.recv(1 << 16))
                if not data or reply.startswith((b"HTTP/1.1 4", b"HTTP/1.1 5")):
                    raise WrongAnswer(f"a query failed after {bytes(reply[-300:])!r}")
                if reply.endswith(end):
                    if not take(client, reply):
                        selector.unregister(client)
                    reply.clear()
