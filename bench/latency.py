"""How long a bid takes from its producer, through Nexmark's q0, to a read_committed consumer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import nexmark
from broker import Sink
from engines import Engine, new_run
from queries import Query
from results import Bench, Result
from serving import WrongAnswer

COMMIT_INTERVAL_MS = 100
RATE = 5000
UNMEASURED_SECONDS = 15
MEASURED_SECONDS = 30


def latency(bench: Bench) -> Iterator[Result]:
    """Each engine runs once. Its records include those before the measure."""
    query = nexmark.load("nexmark-q0")
    engines = nexmark.engines_for(query, bench)
    # Else the first engine would share its cores with the JIT of the probe and of the broker.
    for name, engine in islice(engines.items(), 1):
        _probe(bench, query, name, engine)
    for name, engine in engines.items():
        yield _probe(bench, query, name, engine)


def _probe(bench: Bench, query: Query, name: str, engine: Engine) -> Result:
    broker = bench.broker
    before, measured = RATE * UNMEASURED_SECONDS, min(bench.records, RATE * MEASURED_SECONDS)
    figures: list[float] = []
    with new_run(query, bench.records, broker) as run:
        source = f"{run.id}-bids"
        broker.create(source)

        def probe() -> bool:
            figures.extend(broker.probe(source, run.sink, RATE, before, measured))
            return True

        usage = engine.run(
            replace(
                run,
                warm_up_size=nexmark.WARM_UP_EVENTS,
                commit_interval_ms=COMMIT_INTERVAL_MS,
                live_sources={"bid": source},
                until=probe,
            )
        )
        received, p50, p99, at_first, at_last = figures
        sent = before + measured
        if received != sent or broker.rows(Sink(run.sink, "STREAM")) != sent:
            raise WrongAnswer(f"latency on {name}: not each of the {sent:,} bids came once")
    # An engine that cannot keep up falls ever further behind, or has not caught up at the start.
    if abs(at_last - at_first) > COMMIT_INTERVAL_MS:
        raise WrongAnswer(
            f"latency on {name}: it does not sustain {RATE:,} bids a second."
            f" The median went from {at_first:.0f} to {at_last:.0f} ms"
        )
    return Result("latency", name, sent, usage, {"p50_ms": round(p50, 1), "p99_ms": round(p99, 1)})
