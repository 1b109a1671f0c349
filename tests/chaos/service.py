"""The servers of one service, and the broker under them."""

import http.client
import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from proxy import HOST, Proxy
from server import Server, ServerFault

SESSION_SECONDS = 2
PATIENCE_SECONDS = 120
# What a request to a server that is down, cut off or restoring ends in.
UNANSWERED = (OSError, http.client.HTTPException, ServerFault)

THREADS = "ksql.streams.num.stream.threads"
SETTINGS = {
    "ksql.service.id": "chaos",
    "ksql.streams.auto.offset.reset": "earliest",
    "weir.slots": 6,
    "weir.state.flush.interval.ms": 1000,
    # Which rows are late would else depend on the length of each fault.
    "weir.partition.idle.timeout.ms": 86_400_000,
}
KAFKA_SETTINGS = {
    "ksql.streams.commit.interval.ms": 300,
    "ksql.streams.consumer.session.timeout.ms": SESSION_SECONDS * 1000,
    "ksql.streams.consumer.heartbeat.interval.ms": 300,
    "ksql.streams.producer.transaction.timeout.ms": 4000,
    "weir.kafka.timeout.ms": 4000,
    # Fewer fetches, since the broker shares a small machine.
    "ksql.streams.consumer.fetch.min.bytes": 100_000,
}

T = TypeVar("T")

# A signal only sets this. An exception from its handler could strike inside `subprocess`, and
# leave a lock there held for good.
interrupted = threading.Event()


class Failure(Exception):
    """weir has broken a promise."""


class Kafka:
    def __init__(self, folder: Path) -> None:
        self._environment = os.environ | {"WEIR_KAFKA_DIR": str(folder)}

    def run(self, command: str) -> str:
        script = Path(__file__).parents[2] / "scripts/kafka"
        return subprocess.check_output([script, command], env=self._environment, text=True)


@dataclass(eq=False)
class Node:
    name: str
    server: Server
    proxy: Proxy | None = None


@dataclass
class Service:
    nodes: list[Node] = field(default_factory=list)
    kafka: Kafka | None = None
    # The node that a fault is at work on.
    victim: Node | None = None

    def spared(self) -> list[Node]:
        return [node for node in self.nodes if node is not self.victim] or self.nodes

    def eventually(self, what: str, attempt: Callable[[], T | None]) -> T:
        """The attempt's first true result."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        cause = ""
        while time.monotonic() < deadline and not interrupted.is_set():
            try:
                if result := attempt():
                    return result
            except UNANSWERED as error:
                cause = f": {error}"
            for node in self.nodes:
                if node is not self.victim and (status := node.server.process.poll()) is not None:
                    raise Failure(f"{node.name} has ended by itself, with status {status}")
            time.sleep(0.05)
        raise Failure(f"gave up waiting for {what}{cause}")

    def await_nodes(self) -> None:
        """Until each runs a share of the tasks, with no error."""
        for node in self.nodes:
            self.eventually(f"{node.name} to run tasks", partial(is_working, node))

    def sync(self) -> None:
        self.await_nodes()
        self.eventually("POST /sync", lambda: [self.nodes[0].server.call("POST", "/sync", {})])


def queries_of(node: Node) -> list[Any]:
    return list(node.server.execute("SHOW QUERIES;")[0]["queries"])


def is_working(node: Node) -> bool:
    if errors := [q["counters"]["lastError"] for q in queries_of(node) if q["state"] == "ERROR"]:
        raise ServerFault(errors[0])
    hosts = node.server.call("GET", "/clusterStatus")["clusterStatus"]
    # A server on the embedded log has no others to tell its address to.
    name = f"{HOST}:{node.server.port}" if node.proxy else next(iter(hosts))
    placed = hosts.get(name, {}).get("activeStandbyPerQuery", {})
    return any(query["activePartitions"] for query in placed.values())


@contextmanager
def running_service(
    binary: Path, folder: Path, on_kafka: bool, settings: dict[str, Any]
) -> Iterator[Service]:
    service = Service()
    with ExitStack() as parts:
        if on_kafka:
            service.kafka = Kafka(folder / "kafka")
            parts.callback(service.kafka.run, "stop")
            port = int(service.kafka.run("start").rsplit(":", 1)[1])
        for name in ("node-a", "node-b", "node-c") if on_kafka else ("node",):
            node = Node(name, Server(binary, folder / name, SETTINGS | settings, timeout=60))
            node.server.settings.setdefault(THREADS, 1 if service.nodes else 2)
            if on_kafka:
                node.proxy = Proxy(port)
                parts.callback(node.proxy.close)
                node.server.settings |= KAFKA_SETTINGS
                node.server.settings["bootstrap.servers"] = f"{HOST}:{node.proxy.port}"
            parts.callback(node.server.close)
            node.server.start()
            service.nodes.append(node)
        yield service
