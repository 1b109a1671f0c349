"""Nexmark's queries, each run once on every engine that has it. docs/nexmark.md is the method."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from broker import Broker, Sink
from engines import Engine, KafkaStreams, new_run
from queries import Query
from results import Bench, Result, ResultsDiffer
from serving import WrongAnswer

SQL = Path(__file__).parent / "nexmark"
WORKLOADS = [f"nexmark-q{number}" for number in range(23) if number not in (6, 10, 13)]
WARM_UP_EVENTS = 500_000
# People and auctions are 4 in 50 events, so a query without bids needs more for as many records.
WARM_UP_EVENTS_WITHOUT_BIDS = 10_000_000
# The others' 2 GiB: half for the heap, which holds the record cache, and half for RocksDB's stores.
STREAMS = KafkaStreams(spare_heap_mb=640, cache_bytes=128 << 20)

# The others read the bids alone.
SOURCES = {
    "q3": ["person", "auction"],
    "q4": ["auction", "bid"],
    "q8": ["person", "auction"],
    "q9": ["auction", "bid"],
    "q20": ["auction", "bid"],
}
# Its windows send updates, where those of the other engines send one final row.
STREAMS_RESULTS = {
    **dict.fromkeys(["q0", "q1", "q2", "q3"], "STREAM"),
    **dict.fromkeys(["q5", "q7", "q8", "q11", "q17"], "TABLE"),
}
# Its windows go by the clock, so they differ from run to run, and close after the input's end.
ON_THE_CLOCK = "nexmark-q12"
STALL_SECONDS = 300


def load(workload: str) -> Query:
    short = workload.removeprefix("nexmark-")
    sources = SOURCES.get(short, ["bid"])
    create, flink = ((SQL / engine / f"{short}.sql").read_text() for engine in ("weir", "flink"))
    return Query(
        workload,
        {name: name for name in sources},
        _declarations("weir", sources),
        create,
        result="TABLE" if "CREATE TABLE results" in create else "STREAM",
        flink=_only_used(_declarations("flink", sources), flink) + flink,
        streams_result=STREAMS_RESULTS.get(short, ""),
    )


def _declarations(engine: str, sources: list[str]) -> str:
    statements = (SQL / engine / "sources.sql").read_text().split(";")
    return "".join(f"{text};" for text in statements if any(f"{{{s}}}" in text for s in sources))


def _only_used(declarations: str, query: str) -> str:
    """Flink's Kafka source decodes every column that is declared, so the others are left out."""
    used = set(re.findall(r"\w+", re.sub("--.*", "", query)))
    if "event_time" in used:
        used.add("date_time")
    lines = [
        line
        for line in declarations.splitlines()
        if not (column := re.match(r"  (?:WATERMARK FOR )?(\w+) ", line)) or column[1] in used
    ]
    return "\n".join(lines).replace(",\n)", "\n)")


def engines_for(query: Query, bench: Bench) -> dict[str, Engine]:
    """Each with the same allowance of memory."""
    engines = bench.engines_for(query).items()
    return {name: STREAMS if isinstance(each, KafkaStreams) else each for name, each in engines}


def run(workload: str, bench: Bench) -> Iterator[Result]:
    """Its records are those of the topics that it reads."""
    query, broker = load(workload), bench.broker
    engines = engines_for(query, bench)
    warm_up_size = WARM_UP_EVENTS if "bid" in query.sources else WARM_UP_EVENTS_WITHOUT_BIDS
    results: list[Result] = []
    sinks: list[Sink] = []
    with ExitStack() as runs:
        for name, engine in engines.items():
            run = runs.enter_context(new_run(query, bench.records, broker))
            run = replace(run, warm_up_size=warm_up_size)
            records = sum(map(broker.size, run.sources().values()))
            sink = Sink(run.sink, engine.result(query))
            if workload == ON_THE_CLOCK:
                sink = replace(sink, summed="bid_count", by="bidder")
                run = replace(run, until=_has_total(broker, sink, records))
            try:
                results.append(Result(workload, name, records, engine.run(run)))
                print(f"{workload} on {name}: {results[-1].rate:,.0f} per CPU s", file=sys.stderr)
                sinks.append(sink)
                if not (broker.rows(sink) if len(engines) > 1 else broker.size(sink.topic)):
                    raise WrongAnswer("the sink is empty")
                if len(sinks) > 1:
                    _compare(broker, results[0].engine, sinks[0], sink)
            except Exception as error:
                error.add_note(f"{workload} on {name}:")
                raise
        if len(sinks) > 1:
            print(f"{workload}: the same {broker.rows(sinks[0]):,} rows", file=sys.stderr)
    yield from results


def _compare(broker: Broker, first_engine: str, first: Sink, sink: Sink) -> None:
    if examples := broker.differences(first, sink):
        counts = f"{broker.rows(sink):,} rows differ from {first_engine}'s {broker.rows(first):,}"
        raise ResultsDiffer("\n  ".join([f"its {counts}", *examples]))


def _has_total(broker: Broker, sink: Sink, bids: int) -> Callable[[], bool]:
    first_seen: dict[int, float] = {}

    def has_total() -> bool:
        total, now = broker.total(sink), time.monotonic()
        if total > bids or now - first_seen.setdefault(total, now) > STALL_SECONDS:
            raise WrongAnswer(f"its windows hold {total:,} bids, and there are {bids:,}")
        return total == bids

    return has_total
