"""Makes the next fixture of the stored formats, with the binary that it is given."""

import argparse
import http.client
import json
import random
import shutil
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import fixture
from fixture import Batch
from registry import Registry
from server import Server, ServerFault

TIMEOUT_SECONDS = 120
WORKLOAD = (fixture.FOLDER / "workload.sql").read_text()


def round_of_input(number: int) -> list[Batch]:
    """Rounds are ten seconds apart, and each stream's reaches both of its partitions."""
    chance = random.Random(number)
    now = 1_000_000_000_000 + 10_000 * number
    first = 10 * number

    def team() -> str:
        return f"g{chance.randrange(4)}"

    def stream(start: int, column: str) -> list[list[Any]]:
        return [
            [f"k{i}", {"g": team(), column: first + i}, now + start + 100 * i] for i in range(8)
        ]

    teams = range(4) if number == 0 else [number % 4]
    users = range(12) if number == 0 else chance.sample(range(12), 3)
    changed: list[list[Any]] = [[f"k{i}", {"g": team(), "n": first + i}, now + 1] for i in users]
    late = ["k0", {"g": team(), "v": first + 9}, now - 25_000]
    return [
        ("teams", [[f"g{i}", {"name": f"team {first + i}"}, now] for i in teams]),
        ("users", [*changed, [f"k{chance.randrange(12)}", None, now + 2]]),
        # The late row comes first, so that only a stored time can tell that it is late.
        ("events", [late, *stream(1000, "v")] if number >= 4 else stream(1000, "v")),
        ("replies", stream(2000, "w")),
        ("pending", stream(1000, "v")),
    ]


def rounds(numbers: range) -> list[Batch]:
    return [batch for number in numbers for batch in round_of_input(number)]


def party(numbers: range) -> list[list[Any]]:
    return [[f"k{i}", {"g": "g", "v": i}, 1_000_000_000_000] for i in numbers]


# The fixture is taken in the middle of a window, with UNFINISHED on its way through repartitions.
*BEFORE, UNFINISHED = rounds(range(5))
AFTER = rounds(range(5, 7))

# Each host meets every guest, and the first host takes long over it.
GUESTS = 20
BEFORE.append(("guests", party(range(GUESTS))))
HOSTS = ("hosts", party(range(3)))
AFTER.append(("hosts", party(range(3, 4))))
BACKLOGS = ["BACKLOG_OF_STREAMS", "BACKLOG_OF_LOOKUPS", "BACKLOG_OF_TABLES"]


@contextmanager
def server_on(binary: Path, data: Path | None, settings: dict[str, Any]) -> Iterator[Server]:
    """Not started yet, on a copy of the data folder."""
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(binary, Path(scratch), fixture.settings() | settings, TIMEOUT_SECONDS)
        if data is not None:
            shutil.copytree(data, server.data)
        try:
            yield server
        finally:
            server.close()


@contextmanager
def deployed(binary: Path) -> Iterator[Server]:
    """Only this server has a Schema Registry. Those that open its data must do without."""
    with (
        Registry() as registry,
        server_on(binary, None, {"ksql.schema.registry.url": registry.url}) as server,
    ):
        server.start()
        server.execute(WORKLOAD)
        yield server


def results_of(binary: Path, batches: list[Batch]) -> dict[str, list[str]]:
    with deployed(binary) as server:
        fixture.play(server, batches)
        return fixture.results(server)


def topics_in(binary: Path, data: Path) -> dict[str, list[list[Any]]]:
    # A server of another service runs none of the queries.
    with server_on(binary, data, {"ksql.service.id": "reader"}) as reader:
        shutil.rmtree(reader.data / "state")
        reader.start()
        return fixture.read_topics(reader)


def writer_of(server: Server, sink: str) -> tuple[str, str]:
    """The query's id, and its topic."""
    described = server.execute(f"DESCRIBE {sink};")[0]["sourceDescription"]
    return described["writeQueries"][0]["id"], described["topic"]


def pause_with_backlogs(server: Server) -> None:
    joins = [writer_of(server, sink) for sink in BACKLOGS]
    server.execute("".join(f"PAUSE {query};" for query, _ in joins))
    fixture.play(server, [HOSTS])
    for query, topic in joins:
        server.execute(f"RESUME {query};")
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not server.read(topic) and time.monotonic() < deadline:
            pass
        server.execute(f"PAUSE {query};")
    server.sync()
    if missed := [query for query, topic in joins if not 0 < len(server.read(topic)) < GUESTS]:
        raise SystemExit(f"not paused amid the first host's matches: {', '.join(missed)}")


def crash(server: Server, queries: list[str], commit: int) -> None:
    server.environment["WEIR_CRASH_AT"] = f"after-broker-commit:{commit}"
    with suppress(ConnectionError, http.client.HTTPException, ServerFault):
        server.start()
        server.execute("".join(f"RESUME {query};" for query in queries))
    with suppress(ServerFault):
        server.wait()


def write_data(binary: Path, folder: Path) -> None:
    """A clean stop leaves the state on disk. A crash then leaves rows in repartition topics."""

    def end_of(partitions: list[list[Any]]) -> int:
        return sum(records[-1]["offset"] + 1 for records in partitions if records)

    with deployed(binary) as writer:
        fixture.play(writer, BEFORE)
        pause_with_backlogs(writer)
        sinks = dict(writer_of(writer, name) for name in ("unfinished", "unfinished_hops"))
        writer.execute("".join(f"PAUSE {query};" for query in sinks))
        fixture.play(writer, [UNFINISHED])
        writer.stop()
        stopped = topics_in(binary, writer.data)
        repartitions = [
            name
            for name in stopped
            if name.endswith("repartition") and any(query in name for query in sinks)
        ]

        # With one worker and slow commits, one of the first holds the queries' whole first stages.
        slow = {"ksql.streams.num.stream.threads": 1, "ksql.streams.commit.interval.ms": 1000}
        for commit in range(1, 6):
            with server_on(binary, writer.data, slow) as server:
                crash(server, list(sinks), commit)
                topics = topics_in(binary, server.data)
                has_sent = all(end_of(topics[t]) > end_of(stopped[t]) for t in repartitions)
                if has_sent and all(topics[sink] == stopped[sink] for sink in sinks.values()):
                    folder.mkdir()
                    fixture.save(folder / "topics.json.xz", topics)
                    archive(server.data, folder / "data.tar.xz")
                    return
    raise SystemExit("no crash left rows in the repartition topics")


def archive(data: Path, path: Path) -> None:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        # RocksDB's own diary names the machine and its folders.
        return None if Path(member.name).name.startswith("LOG") else member

    with tarfile.open(path, "w:xz") as tar:
        tar.add(data, arcname=".", filter=anonymous)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/fixture", description=__doc__)
    parser.add_argument("binary", type=Path, help="a weir with the formats of this checkout")
    binary = parser.parse_args().binary.resolve()

    before = results_of(binary, [*BEFORE, HOSTS, UNFINISHED])
    expected = results_of(binary, [*BEFORE, HOSTS, UNFINISHED, *AFTER])
    if expected != results_of(binary, [*BEFORE, HOSTS, UNFINISHED, *AFTER]):
        raise SystemExit("two runs of the workload gave different results")
    if idle := [name for name, rows in expected.items() if rows == before[name]]:
        raise SystemExit(f"the later input changes nothing in: {', '.join(idle)}")

    folder = fixture.FOLDER / f"{len(fixture.fixtures()) + 1:03}"
    write_data(binary, folder)
    fixture.save(folder / "story.json.xz", {"input": AFTER, "results": expected})
    (folder / "versions.json").write_text(json.dumps(fixture.format_versions(), indent=2) + "\n")
    print(folder)


if __name__ == "__main__":
    main()
