"""The Kafka broker that all engines share, and its topics."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from jvm import Jvm, running_jvm
from usage import KEEP_JIT_THREADS

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "build/bench"
STATE = FOLDER / "kafka"
PARTITIONS = 4


@dataclass(frozen=True)
class Sink:
    """How a topic is read as rows of JSON. Row.java says when two are equal."""

    topic: str
    kind: str
    """Every record of a STREAM counts, and each key's last of a TABLE."""
    summed: str = ""
    by: str = ""
    """With these two columns, the rows are the totals of the one for each value of the other."""

    def __str__(self) -> str:
        return ",".join(astuple(self))


@dataclass(frozen=True)
class Broker:
    address: str
    pid: int
    _topics: Jvm

    def create(self, topic: str, partitions: int = PARTITIONS) -> None:
        self._topics.ask("create", topic, partitions)

    def generated(self, dataset: str, size: int, partitions: int = PARTITIONS) -> str:
        """The name of a topic of that size, which is filled if it is not there yet."""
        topic = f"{dataset}-{size}-in-{partitions}"
        self._topics.ask("generate", topic, dataset, size, partitions)
        _read_through(STATE.glob(f"data/{topic}-*/*.log"))
        return topic

    def size(self, topic: str) -> int:
        """Its records, and the markers of its transactions."""
        return int(self._topics.ask("size", topic))

    def is_caught_up(self, application: str, sources: Iterable[str]) -> bool:
        return self._topics.ask("caught-up", application, *sources) == "true"

    def rows(self, sink: Sink) -> int:
        return int(self._topics.ask("rows", sink))

    def total(self, sink: Sink) -> int:
        """Of its summed column, in what is committed so far."""
        return int(self._topics.ask("total", sink))

    def differences(self, first: Sink, second: Sink) -> list[str]:
        """Some of the rows that the second has less (-) or more (+) often than the first."""
        return [row for row in self._topics.ask("differences", first, second).split("\t") if row]

    def probe(self, source: str, sink: str, rate: int, before: int, measured: int) -> list[float]:
        """See LatencyProbe.java."""
        answer = self._topics.ask("probe", source, sink, rate, before, measured)
        return [float(word) for word in answer.split()]

    def table(self, topic: str, as_text: Callable[[bytes], str]) -> set[str]:
        """Each key, in hexadecimal, with its last committed value."""
        with tempfile.NamedTemporaryFile("r") as file:
            self._topics.ask("save", topic, file.name)
            pairs = (line.split(" ") for line in file)
            return {f"{key} {as_text(bytes.fromhex(value))}" for key, value in pairs}

    def histories(self, topic: str) -> set[str]:
        """Each key, with a checksum of all its committed values in their order."""
        with tempfile.NamedTemporaryFile("r") as file:
            self._topics.ask("digest", topic, file.name)
            return {line.strip() for line in file}

    def delete_topics_with(self, part: str) -> None:
        self._topics.ask("delete", part)


def _read_through(files: Iterable[Path]) -> None:
    """The broker sends its files untouched, so their first reader would pay for paging them in."""
    buffer = bytearray(1 << 20)
    for path in files:
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


@contextmanager
def running_broker(keep: bool) -> Iterator[Broker]:
    """Takes over the broker that an earlier run kept."""
    script = ROOT / "scripts/kafka"
    jvm = f"-Xms1g -Xmx1g {KEEP_JIT_THREADS}"
    environment = os.environ | {"WEIR_KAFKA_DIR": str(STATE), "WEIR_KAFKA_JVM": jvm}
    with ExitStack() as stack:
        if not keep:
            stack.callback(subprocess.check_call, [script, "stop"], env=environment)
        address = subprocess.check_output([script, "start"], env=environment, text=True).split()[-1]
        options = ["-Xmx1g", "-XX:+UseSerialGC"]
        topics = stack.enter_context(running_jvm("Topics", options, [address]))
        yield Broker(address, int((STATE / "pid").read_text()), topics)
