"""The Kafka broker that all engines share, and its topics."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from jvm import Jvm, running_jvm
from usage import KEEP_JIT_THREADS

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "build/bench"
PARTITIONS = 4


@dataclass(frozen=True)
class Broker:
    address: str
    pid: int
    _topics: Jvm

    def create(self, topic: str) -> None:
        self._topics.ask("create", topic)

    def generated(self, dataset: str, records: int) -> str:
        """The name of a topic with that many records, which is filled if it is not there yet."""
        topic = f"{dataset}-{records}"
        self._topics.ask("generate", topic, dataset, records)
        return topic

    def is_caught_up(self, application: str, source: str) -> bool:
        return self._topics.ask("caught-up", application, source) == "true"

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


@contextmanager
def running_broker(keep: bool) -> Iterator[Broker]:
    """Takes over the broker that an earlier run kept."""
    script, state = ROOT / "scripts/kafka", FOLDER / "kafka"
    jvm = f"-Xms1g -Xmx1g {KEEP_JIT_THREADS}"
    environment = os.environ | {"WEIR_KAFKA_DIR": str(state), "WEIR_KAFKA_JVM": jvm}
    with ExitStack() as stack:
        if not keep:
            stack.callback(subprocess.check_call, [script, "stop"], env=environment)
        address = subprocess.check_output([script, "start"], env=environment, text=True).split()[-1]
        options = ["-Xmx1g", "-XX:+UseSerialGC"]
        topics = stack.enter_context(running_jvm("Topics", options, [address, str(PARTITIONS)]))
        yield Broker(address, int((state / "pid").read_text()), topics)
