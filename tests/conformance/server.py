"""Runs one weir server on loopback and talks to it over HTTP."""

import base64
import errno
import http.client
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import exact_json

TIMEOUT_SECONDS = 15
_SCRATCH = Path("/dev/shm") if Path("/dev/shm").is_dir() else None

# The shell scripts pick from the range above this one.
_PORTS = range(10000, 20000)
_MOST_CLAIMS = 200
_claims: list[socket.socket] = []


class Rejected(Exception):
    """The server refused a request with a 4xx status and a message."""


class ServerFault(Exception):
    """The server crashed, did not start, or answered outside its protocol."""


@dataclass(frozen=True)
class RawRecord:
    key: bytes | None
    value: bytes | None
    timestamp: int
    headers: list[tuple[str, bytes | None]] = field(default_factory=list)
    partition: int | None = None


class Server:
    """A `weir server` process, with its configuration, data and log in `folder`.

    It can be stopped and started again on the same data. Changes to `settings` and `environment`
    count from the next start. Without `bootstrap.servers` it runs on the embedded log.
    """

    def __init__(
        self, binary: Path, folder: Path, settings: dict[str, Any], timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self.binary = binary
        self.folder = folder
        self.data = folder / "data"
        self.settings = dict(settings)
        self.environment: dict[str, str] = {}
        self.more_listeners: list[str] = []
        self.login = ""  # name:password
        self.timeout = timeout
        self.port = 0
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def process(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            raise ServerFault("the server is not started")
        return self._process

    @property
    def log(self) -> str:
        """All that it has printed, over every start."""
        return (self.folder / "server.log").read_text(errors="replace")

    def launch(self) -> None:
        """Start it on a new port, and do not wait for it."""
        if self._process is not None:
            raise ServerFault("the server is started already")
        self.port = free_port()
        listeners = ",".join([self.url, *self.more_listeners])
        settings = self.settings | {"listeners": listeners, "weir.data.dir": self.data}
        self.folder.mkdir(parents=True, exist_ok=True)
        config = self.folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        with (self.folder / "server.log").open("ab") as log:
            self._process = subprocess.Popen(
                [self.binary, "server", "--config", config],
                stdout=log,
                stderr=log,
                env=os.environ | self.environment,
            )

    def start(self) -> None:
        """Return once it answers GET /info. Each start takes a new port."""
        self.launch()
        deadline = time.monotonic() + self.timeout
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.call("GET", "/info")
                return
            except (ConnectionError, ServerFault):
                time.sleep(0.005)
        self.close()
        raise ServerFault(f"the server did not answer GET /info: {self.log[-500:]}")

    def stop(self) -> None:
        """SIGTERM, which must end it with status 0."""
        self.process.send_signal(signal.SIGTERM)
        if (status := self.wait()) != 0:
            raise self._exited(status)

    def kill(self) -> None:
        """kill -9. Raises if it had ended by itself."""
        status = self.process.poll()
        self.process.kill()
        self.wait()
        if status is not None:
            raise self._exited(status)

    def wait(self) -> int:
        """Wait for it to end, and return its status, or minus the signal that ended it."""
        status = self.process.wait(self.timeout)
        self._process = None
        return status

    def close(self) -> None:
        """Kill it, unless it was stopped."""
        if self._process is not None:
            self.kill()

    def _exited(self, status: int) -> ServerFault:
        return ServerFault(f"the server exited with status {status}: {self.log[-500:]}")

    def execute(self, sql: str, properties: dict[str, Any] | None = None) -> list[Any]:
        body = {"ksql": sql, "streamsProperties": properties or {}}
        return list(self.call("POST", "/ksql", body))

    def query(
        self,
        sql: str,
        properties: dict[str, Any] | None = None,
        once_running: Callable[[], None] | None = None,
    ) -> list[Any]:
        body = {"ksql": sql, "streamsProperties": properties or {}}
        return list(self.call("POST", "/query", body, once_running))

    def rows(
        self,
        sql: str,
        properties: dict[str, Any] | None = None,
        once_running: Callable[[], None] | None = None,
    ) -> list[tuple[Any, ...]]:
        """The columns of each row that a query returns."""
        reply = self.query(sql, properties, once_running)
        if errors := [item["errorMessage"] for item in reply if item.get("errorMessage")]:
            raise ServerFault(f"the query failed: {errors[0]}")
        return [tuple(item["row"]["columns"]) for item in reply if "row" in item]

    def create_topic(self, topic: str, partitions: int) -> None:
        self.call("PUT", f"/topics/{quote(topic)}", {"partitions": partitions})

    def produce(self, topic: str, records: list[RawRecord]) -> None:
        body = [
            {
                "key": _to_base64(record.key),
                "value": _to_base64(record.value),
                "timestamp": record.timestamp,
                "partition": record.partition,
                "headers": [{"key": k, "value": _to_base64(v)} for k, v in record.headers],
            }
            for record in records
        ]
        self.call("POST", f"/topics/{quote(topic)}/records?encoding=base64", body)

    def read(self, topic: str) -> list[RawRecord]:
        return [
            RawRecord(
                from_base64(record["key"]),
                from_base64(record["value"]),
                record["timestamp"],
                [(h["key"], from_base64(h["value"])) for h in record["headers"]],
                record["partition"],
            )
            for record in self.call("GET", f"/topics/{quote(topic)}/records?encoding=base64")
        ]

    def sync(self) -> None:
        self.call("POST", "/sync", {})

    def call(
        self,
        method: str,
        path: str,
        body: Any = None,
        after_first_chunk: Callable[[], None] | None = None,
    ) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=self.timeout)
        try:
            payload = None if body is None else exact_json.dumps(body).encode()
            is_ksqldb_route = path in ("/ksql", "/query")
            media = "application/vnd.ksql.v1+json" if is_ksqldb_route else "application/json"
            headers = {"Accept": media, "Content-Type": media}
            if self.login:
                headers["Authorization"] = f"Basic {_to_base64(self.login.encode())}"
            connection.request(method, path, payload, headers)
            response = connection.getresponse()
            text = b""
            if after_first_chunk and response.status == 200:
                while b"header" not in text and (chunk := response.read1()):
                    text += chunk
                after_first_chunk()
            text += response.read()
        finally:
            connection.close()
        if 400 <= response.status < 500 and response.status not in (404, 405, 406, 415):
            raise Rejected(exact_json.loads(text)["message"])
        if response.status >= 300:
            raise ServerFault(f"{method} {path}: {response.status} {text[:300]!r}")
        return exact_json.loads(text) if text else None


@contextmanager
def running_server(
    binary: Path,
    settings: dict[str, Any],
    timeout: float = TIMEOUT_SECONDS,
    parent: Path | None = _SCRATCH,
) -> Iterator[Server]:
    """A server on a folder in `parent` that is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="weir-case-", dir=parent) as scratch:
        server = Server(binary, Path(scratch), settings, timeout)
        try:
            server.start()
            yield server
        finally:
            server.close()


def from_base64(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)


def _to_base64(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def free_port() -> int:
    """A port that neither an outgoing connection nor another test takes before a server binds it.

    It is below the kernel's own range, and this process claims its name in the abstract socket
    namespace until it has asked for many more.
    """
    while True:
        port = secrets.choice(_PORTS)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0weir-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError as error:
            claim.close()
            if error.errno != errno.EADDRINUSE:
                raise
            continue
        _claims.append(claim)
        if len(_claims) > _MOST_CLAIMS:
            _claims.pop(0).close()
        return port
