#!/usr/bin/env python3
"""Runs the queries of relational/*.py over a slice of the flights, and compares them with SQLite.

Persistent queries get half of the rows, lose their state in a restart, and then get the rest.
"""

import argparse
import gzip
import itertools
import json
import runpy
import shutil
import sqlite3
import sys
import time
import uuid
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

from relational_case import COLUMNS, Case

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "conformance"))
import server

Row = dict[str, Any]

PARTITIONS = {"flights": 4, "legs": 3, "planes": 3, "airlines": 2}


def read_cases(topics: list[str]) -> list[Case]:
    files = sorted((Path(__file__).parent / "relational").glob("*.py"))
    chosen = [file for file in files if not topics or file.stem in topics]
    return [case for file in chosen for case in runpy.run_path(str(file))["CASES"]]


def read_flights(data: Path, count: int) -> list[Row]:
    with gzip.open(data / "flights.jsonl.gz") as lines:
        return [json.loads(line) | {"id": i} for i, line in zip(range(count), lines, strict=False)]


def load_oracle(flights: list[Row], airlines: list[Row]) -> sqlite3.Connection:
    legs = [flight for flight in flights if flight["tailnum"] is not None]
    latest = {leg["tailnum"]: leg for leg in legs}
    planes = [leg for leg in latest.values() if leg["dep_delay"] is not None]
    oracle = sqlite3.connect(":memory:")
    tables = {"flights": flights, "legs": legs, "planes": planes, "airlines": airlines}
    for table, rows in tables.items():
        columns = ["carrier", "name"] if table == "airlines" else list(COLUMNS)
        if table in ("legs", "planes"):
            columns.sort(key=lambda column: column != "tailnum")
        oracle.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        slots = ", ".join(f":{column}" for column in columns)
        oracle.executemany(f"INSERT INTO {table} VALUES ({slots})", rows)
    return oracle


def declare_sources(weir: server.Server, run: str) -> None:
    def columns(key: str) -> str:
        return ", ".join(f"{n} {t}{key if n == 'tailnum' else ''}" for n, t in COLUMNS.items())

    for kind, name, definition in [
        ("STREAM", "flights", columns("")),
        ("STREAM", "legs", columns(" KEY")),
        ("TABLE", "planes", columns(" PRIMARY KEY")),
        ("TABLE", "airlines", "carrier STRING PRIMARY KEY, name STRING"),
    ]:
        stamp = "" if name == "airlines" else ", TIMESTAMP='scheduled'"
        weir.execute(
            f"CREATE {kind} {name} ({definition}) WITH (KAFKA_TOPIC='{run}{name}',"
            f" VALUE_FORMAT='JSON', PARTITIONS={PARTITIONS[name]}{stamp});"
        )


def load_flights(weir: server.Server, run: str, flights: list[Row]) -> None:
    records: dict[str, list[server.RawRecord]] = {"flights": [], "legs": [], "planes": []}
    now = int(time.time() * 1000)
    for flight in flights:
        value = json.dumps(flight).encode()
        partition = flight["id"] % PARTITIONS["flights"]
        records["flights"].append(server.RawRecord(None, value, now, partition=partition))
        if flight["tailnum"] is not None:
            key = flight["tailnum"].encode()
            records["legs"].append(server.RawRecord(key, value, now))
            latest = None if flight["dep_delay"] is None else value
            records["planes"].append(server.RawRecord(key, latest, flight["scheduled"]))
    for name, batch in records.items():
        weir.produce(run + name, batch)


def comparable(rows: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Sums of doubles depend on the order of their terms."""
    return [
        tuple(round(float(cell), 6) if isinstance(cell, float | Decimal) else cell for cell in row)
        for row in rows
    ]


def compare(weir: server.Server, oracle: sqlite3.Connection, case: Case, query: str) -> bool:
    expected = comparable(oracle.execute(case.reference or case.query))
    try:
        actual = comparable(weir.rows(query + ";"))
    except server.Rejected as refusal:
        print(f"{case.name}: {refusal}")
        return False
    label = case.name + (", once" if case.kind and query == case.query else "")
    print(f"{label:36}{len(actual):7} rows of {len(expected)}")
    missing, unexpected = Counter(expected) - Counter(actual), Counter(actual) - Counter(expected)
    if not expected:
        print("  SQLite has no rows, so the case shows nothing")
    elif missing or unexpected:
        print("  missing:", list(itertools.islice(missing, 3)))
        print("  unexpected:", list(itertools.islice(unexpected, 3)))
    elif case.is_ordered and actual != expected:
        print("  the rows are in another order")
    else:
        return True
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path, help="the server binary")
    parser.add_argument("data", type=Path, help="the folder that holds flights.jsonl.gz")
    parser.add_argument("--kafka", metavar="HOST:PORT", help="default: the embedded log")
    parser.add_argument("--topics", nargs="+", default=[], help="files of relational/, without .py")
    parser.add_argument("--only", default="", help="the cases whose name holds this text")
    parser.add_argument("--rows", type=int, default=6000, help="the number of flights")
    options = parser.parse_args()

    cases = [case for case in read_cases(options.topics) if options.only in case.name]
    flights = read_flights(options.data, options.rows)
    lines = (options.data / "airlines.jsonl").read_bytes().splitlines()
    oracle = load_oracle(flights, [json.loads(line) for line in lines])
    run = f"relational_{uuid.uuid4().hex[:8]}_"
    settings = {
        "ksql.service.id": run,
        "ksql.output.topic.name.prefix": run + "out_",
        "ksql.streams.auto.offset.reset": "earliest",
        # A slow machine must not make a row late.
        "weir.partition.idle.timeout.ms": 3_600_000,
    }
    if options.kafka:
        settings["bootstrap.servers"] = options.kafka

    with server.running_server(options.weir.resolve(), settings, timeout=300) as weir:
        declare_sources(weir, run)
        keyed = [server.RawRecord(json.loads(line)["carrier"].encode(), line, 1) for line in lines]
        weir.produce(run + "airlines", keyed)
        load_flights(weir, run, flights[: len(flights) // 2])
        for case in cases:
            if case.kind:
                properties = f"WITH ({case.properties})" if case.properties else ""
                weir.execute(f"CREATE {case.kind} {case.name} {properties} AS {case.query};")
        weir.sync()
        weir.stop()
        shutil.rmtree(weir.data / "state")
        weir.start()
        load_flights(weir, run, flights[len(flights) // 2 :])
        weir.sync()

        verdicts = []
        for case in cases:
            if case.kind:
                read_back = f"SELECT {case.columns} FROM {case.name}"
                verdicts.append(compare(weir, oracle, case, read_back))
            if case.also_once or not case.kind:
                verdicts.append(compare(weir, oracle, case, case.query))
    print(f"relational: {verdicts.count(True)} passed, {verdicts.count(False)} failed")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
