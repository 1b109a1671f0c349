"""Runs a query on each engine, from its start until all of its output is committed."""

import os
import re
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from broker import FOLDER, PARTITIONS, Broker
from jvm import Jvm, running_jvm
from queries import Query, filled
from record_formats import register_flights
from registry import Registry
from server import running_server
from usage import KEEP_JIT_THREADS, Usage, measure

THREADS = 2
MEMORY_MB = 2048
CACHE_BYTES = 10_000_000
PRODUCER_BATCH_BYTES = 256 << 10
COMMIT_INTERVAL_MS = 1000
WARM_UP_RECORDS = 2_000_000
# Closing an application and starting the next makes the JIT discard code once.
WARM_UPS = 2
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Run:
    query: Query
    size: int
    """Of the generated sources."""
    broker: Broker
    id: str
    """Part of the name of every topic that the run makes."""
    folder: Path
    partitions: int = PARTITIONS
    warm_up_size: int = WARM_UP_RECORDS
    commit_interval_ms: int = COMMIT_INTERVAL_MS
    live_sources: Mapping[str, str] = field(default_factory=dict)
    """Topics that take the place of generated ones."""
    until: Callable[[], bool] | None = None
    """Tells when the run is over, where the end of its input does not."""

    @property
    def sink(self) -> str:
        return f"{self.id}-sink"

    def sources(self) -> dict[str, str]:
        return {
            name: self.live_sources.get(name)
            or self.broker.generated(dataset, self.size, self.partitions)
            for name, dataset in self.query.sources.items()
        }

    def warm_ups(self) -> Iterator["Run"]:
        size = min(self.size, self.warm_up_size)
        for number in range(WARM_UPS):
            run = replace(
                self, id=f"{self.id}-warm{number}", size=size, live_sources={}, until=None
            )
            self.broker.create(run.sink)
            yield run


@contextmanager
def new_run(query: Query, size: int, broker: Broker, partitions: int = PARTITIONS) -> Iterator[Run]:
    """With an empty sink. Its folder and its topics are deleted afterwards."""
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        run = Run(query, size, broker, f"run{uuid.uuid4().hex[:8]}", Path(folder), partitions)
        broker.create(run.sink, partitions)
        try:
            yield run
        finally:
            broker.delete_topics_with(run.id)


class Engine(Protocol):
    def result(self, query: Query) -> str:
        """Whether its sink is a STREAM or a TABLE. Empty if it does not run the query."""

    def run(self, run: Run) -> Usage: ...


@dataclass(frozen=True)
class Weir:
    binary: Path

    def result(self, query: Query) -> str:
        return query.result

    def run(self, run: Run) -> Usage:
        with Registry() as registry:
            register_flights(registry)
            return self._run_with(run, registry.url)

    def _run_with(self, run: Run, registry_url: str) -> Usage:
        values = run.sources() | {"sink": run.sink, "format": run.query.format}
        settings = {
            "bootstrap.servers": run.broker.address,
            "ksql.service.id": run.id,
            "ksql.output.topic.name.prefix": f"{run.id}-",
            "ksql.schema.registry.url": registry_url,
            "ksql.streams.auto.offset.reset": "earliest",
            "ksql.streams.processing.guarantee": "exactly_once_v2",
            "ksql.streams.num.stream.threads": THREADS,
            "ksql.streams.cache.max.bytes.buffering": CACHE_BYTES,
            "ksql.streams.commit.interval.ms": run.commit_interval_ms,
            "weir.memory.limit": MEMORY_MB << 20,
        }
        with running_server(self.binary, settings, timeout=3600, parent=run.folder) as server:
            server.execute(filled(run.query.declare, values))

            def work() -> None:
                server.execute(filled(run.query.create, values))
                server.sync()
                if run.until:
                    _wait(run.until, lambda: server.call("GET", "/info"))

            return measure(work, server.process.pid, run.broker.pid)


@dataclass(frozen=True)
class KafkaStreams:
    heap_mb: int = 384
    """The smallest that costs under 5% more CPU than 1 GiB. `scripts/bench heap` shows it."""
    spare_heap_mb: int = 0
    """What the heap may grow by."""
    cache_bytes: int = CACHE_BYTES

    def result(self, query: Query) -> str:
        return query.streams_result

    def running(
        self, broker: Broker, folder: Path, more: Sequence[str] = ()
    ) -> AbstractContextManager[Jvm]:
        settings = [
            f"bootstrap.servers={broker.address}",
            f"state.dir={folder / 'state'}",
            "processing.guarantee=exactly_once_v2",
            f"num.stream.threads={THREADS}",
            f"statestore.cache.max.bytes={self.cache_bytes}",
            f"commit.interval.ms={COMMIT_INTERVAL_MS}",
            f"producer.batch.size={PRODUCER_BATCH_BYTES}",
            "producer.transaction.timeout.ms=60000",
        ]
        options = [f"-Xms{self.heap_mb}m", *_jvm_options(self.heap_mb + self.spare_heap_mb, folder)]
        return running_jvm("StreamsRunner", options, [*settings, *more])

    def run(self, run: Run) -> Usage:
        broker = run.broker
        interval = f"commit.interval.ms={run.commit_interval_ms}"
        with self.running(broker, run.folder, [interval]) as jvm:

            def work(run: Run, sources: list[str]) -> None:
                application = f"{run.id}-streams"
                jvm.ask("start", application, run.query.name, run.sink, *sources)
                is_over = run.until or (lambda: broker.is_caught_up(application, sources))
                _wait(is_over, jvm.check_running)

            for warm_up in run.warm_ups():
                work(warm_up, list(warm_up.sources().values()))
                jvm.ask("close")
            sources = list(run.sources().values())
            return measure(lambda: work(run, sources), jvm.pid, broker.pid)


@dataclass(frozen=True)
class Flink:
    """A job ends at the end of its sources, once its last checkpoint has committed the sink."""

    heap_mb: int = 768
    network_mb: int = 64
    managed_mb: int = 1024

    def result(self, query: Query) -> str:
        if not query.flink:
            return ""
        return "TABLE" if "{table}" in query.flink else "STREAM"

    def run(self, run: Run) -> Usage:
        options = ["-cp", os.environ["FLINK_CLASSPATH"], *_jvm_options(self.heap_mb, run.folder)]
        settings = [f"{name}={value}" for name, value in self._settings(run).items()]
        with running_jvm("FlinkRunner", options, settings) as jvm:

            def finish(run: Run) -> None:
                is_over = run.until or (lambda: jvm.ask("is-finished") == "true")
                _wait(is_over, lambda: jvm.ask("is-finished"))

            for warm_up in run.warm_ups():
                jvm.ask("start", *self._statements(warm_up))
                finish(warm_up)
            jvm.ask("start", *self._statements(run))
            return measure(lambda: finish(run), jvm.pid, run.broker.pid)

    def _settings(self, run: Run) -> dict[str, object]:
        return {
            "parallelism.default": THREADS,
            "taskmanager.memory.managed.size": f"{self.managed_mb}m",
            "taskmanager.memory.network.min": f"{self.network_mb}m",
            "taskmanager.memory.network.max": f"{self.network_mb}m",
            "state.backend.type": "rocksdb",
            "state.backend.rocksdb.use-bloom-filter": "true",
            "execution.checkpointing.mode": "EXACTLY_ONCE",
            "execution.checkpointing.interval": f"{run.commit_interval_ms}ms",
            "execution.checkpointing.incremental": "true",
            "execution.checkpointing.dir": (run.folder / "checkpoints").as_uri(),
            "restart-strategy.type": "none",
            "pipeline.object-reuse": "true",
            "table.local-time-zone": "UTC",
            "table.exec.mini-batch.enabled": "true",
            "table.exec.mini-batch.allow-latency": "2s",
            "table.exec.mini-batch.size": 50_000,
            "table.optimizer.agg-phase-strategy": "TWO_PHASE",
            "table.optimizer.distinct-agg.split.enabled": "true",
            # Each sink's key is that of its query's result, so updates need no sorting out.
            "table.exec.sink.upsert-materialize": "NONE",
        }

    def _statements(self, run: Run) -> list[str]:
        kafka = {"properties.bootstrap.servers": run.broker.address}
        source = kafka | {
            "connector": "kafka",
            "format": "json",
            "scan.startup.mode": "earliest-offset",
            "scan.bounded.mode": "unbounded" if run.until else "latest-offset",
            "properties.isolation.level": "read_committed",
            # As many as Kafka Streams takes by default.
            "properties.max.poll.records": "1000",
        }
        sink = kafka | {
            "topic": run.sink,
            "value.format": "json",
            "sink.delivery-guarantee": "exactly-once",
            "sink.transactional-id-prefix": run.id,
            "sink.transaction-naming-strategy": "POOLING",
            "properties.transaction.timeout.ms": "600000",
            "properties.batch.size": str(PRODUCER_BATCH_BYTES),
            "properties.linger.ms": "100",
        }
        table = {
            "connector": "upsert-kafka",
            "key.format": "json",
            "value.fields-include": "EXCEPT_KEY",
            "sink.buffer-flush.max-rows": "50000",
            "sink.buffer-flush.interval": f"{run.commit_interval_ms}ms",
        }
        options = {name: source | {"topic": topic} for name, topic in run.sources().items()}
        options |= {"stream": sink | {"connector": "kafka"}, "table": sink | table}
        values = {
            placeholder: ", ".join(f"'{name}' = '{value}'" for name, value in each.items())
            for placeholder, each in options.items()
        }
        script = filled(re.sub("--.*", "", run.query.flink), values)
        return [" ".join(text.split()) for text in script.split(";") if text.strip()]


def _jvm_options(heap_mb: int, folder: Path) -> list[str]:
    heap = [f"-Xmx{heap_mb}m", "-XX:+ExitOnOutOfMemoryError", "-XX:+UseParallelGC"]
    # RocksDB's JNI library is unpacked there, and a killed JVM leaves it behind.
    return [*heap, KEEP_JIT_THREADS, f"-Djava.io.tmpdir={folder}"]


def _wait(is_over: Callable[[], bool], check_running: Callable[[], object]) -> None:
    while not is_over():
        check_running()
        time.sleep(POLL_SECONDS)
