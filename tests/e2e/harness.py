"""What the end-to-end tests add to the conformance runner's `Server`."""

import json
import time
from collections.abc import Callable, Iterable
from typing import Any

from server import RawRecord, Server

TIMEOUT_SECONDS = 60


class Weir(Server):
    def topic(self, name: str) -> str:
        """`name`, made unique to this test, since all tests share one Kafka.

        A sink without KAFKA_TOPIC is in `topic("ITS_NAME")`.
        """
        return self.settings["ksql.output.topic.name.prefix"] + name

    def send(self, topic: str, values: Iterable[Any], partition: int | None = None) -> None:
        """Produce each value as JSON, with no key, stamped now."""
        now = int(time.time() * 1000)
        records = [RawRecord(None, json.dumps(v).encode(), now, [], partition) for v in values]
        self.produce(topic, records)

    def restart(self) -> None:
        self.stop()
        self.start()


def wait_for(condition: Callable[[], Any], what: str) -> Any:
    """Return the condition's first true result."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result
