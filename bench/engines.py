"""Runs a query on each engine, from its start until all of its input is committed."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from broker import Broker
from jvm import Jvm, running_jvm
from queries import Query
from record_formats import register_flights
from registry import Registry
from server import running_server
from usage import KEEP_JIT_THREADS, Usage, measure

THREADS = 2
CACHE_BYTES = 10_000_000
COMMIT_INTERVAL_MS = 1000
WARM_UP_RECORDS = 2_000_000
# Closing an application and starting the next makes the JIT discard code once.
WARM_UPS = 2


@dataclass(frozen=True)
class Run:
    query: Query
    records: int
    broker: Broker
    id: str
    """Part of the name of every topic that the run makes."""
    folder: Path

    @property
    def sink(self) -> str:
        return f"{self.id}-sink"


class Engine(Protocol):
    def run(self, run: Run) -> Usage: ...


@dataclass(frozen=True)
class Weir:
    binary: Path

    def run(self, run: Run) -> Usage:
        with Registry() as registry:
            register_flights(registry)
            return self._run_with(run, registry.url)

    def _run_with(self, run: Run, registry_url: str) -> Usage:
        source = run.broker.generated(run.query.dataset, run.records)
        settings = {
            "bootstrap.servers": run.broker.address,
            "ksql.service.id": run.id,
            "ksql.schema.registry.url": registry_url,
            "ksql.streams.auto.offset.reset": "earliest",
            "ksql.streams.processing.guarantee": "exactly_once_v2",
            "ksql.streams.num.stream.threads": THREADS,
            "ksql.streams.cache.max.bytes.buffering": CACHE_BYTES,
            "ksql.streams.commit.interval.ms": COMMIT_INTERVAL_MS,
        }
        with running_server(self.binary, settings, timeout=3600, parent=run.folder) as server:
            server.execute(run.query.declare.format(source=source, format=run.query.format))

            def work() -> None:
                create = f"CREATE {run.query.result} results WITH (KAFKA_TOPIC='{run.sink}')"
                server.execute(f"{create} AS {run.query.select};")
                server.sync()

            return measure(work, server.process.pid, run.broker.pid)


@dataclass(frozen=True)
class KafkaStreams:
    heap_mb: int = 384
    """The smallest that costs under 5% more CPU than 1 GiB. `scripts/bench heap` shows it."""

    def running(
        self, broker: Broker, folder: Path, more: Sequence[str] = ()
    ) -> AbstractContextManager[Jvm]:
        heap = [f"-Xms{self.heap_mb}m", f"-Xmx{self.heap_mb}m", "-XX:+ExitOnOutOfMemoryError"]
        # RocksDB's JNI library is unpacked there, and a killed JVM leaves it behind.
        options = [*heap, KEEP_JIT_THREADS, "-XX:+UseParallelGC", f"-Djava.io.tmpdir={folder}"]
        settings = [
            f"bootstrap.servers={broker.address}",
            f"state.dir={folder / 'state'}",
            "processing.guarantee=exactly_once_v2",
            f"num.stream.threads={THREADS}",
            f"statestore.cache.max.bytes={CACHE_BYTES}",
            f"commit.interval.ms={COMMIT_INTERVAL_MS}",
            "producer.batch.size=262144",
            "producer.transaction.timeout.ms=60000",
        ]
        return running_jvm("StreamsRunner", options, [*settings, *more])

    def run(self, run: Run) -> Usage:
        broker, query = run.broker, run.query
        source = broker.generated(query.dataset, run.records)
        warm_up_source = broker.generated(query.dataset, min(run.records, WARM_UP_RECORDS))
        with self.running(broker, run.folder) as jvm:

            def work(application: str, source: str, sink: str) -> None:
                jvm.ask("start", application, query.name, source, sink)
                while not broker.is_caught_up(application, source):
                    jvm.check_running()
                    time.sleep(0.2)

            broker.create(f"{run.id}-warm-sink")
            for number in range(WARM_UPS):
                work(f"{run.id}-warm{number}", warm_up_source, f"{run.id}-warm-sink")
                jvm.ask("close")
            return measure(lambda: work(f"{run.id}-timed", source, run.sink), jvm.pid, broker.pid)
