"""Measures weir beside its peers. docs/performance.md gives the method."""

import argparse
import json
import os
import signal
import sys
from pathlib import Path

from broker import FOLDER, ROOT
from engines import Engine, KafkaStreams, Weir
from jvm import JvmExited
from queries import QUERIES, TUMBLING
from server import Rejected, ServerFault
from serving import WrongAnswer
from workloads import DEFAULT_WORKLOADS, WORKLOADS, Bench, Result, ResultsDiffer, run_workloads

WEIR = Path(os.environ.get("WEIR_BINARY", ROOT / "build/weir")).resolve()
ENGINES: dict[str, Engine] = {"weir": Weir(WEIR), "kafka-streams": KafkaStreams()}


def main() -> None:
    options = parse_options()
    engines = {name: ENGINES[name] for name in options.engines}
    bench = Bench(WEIR, engines, options.records, options.runs, options.keep)
    FOLDER.mkdir(parents=True, exist_ok=True)
    # As an exception, SIGTERM also stops the broker and the engines.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with bench.resources:
            results = list(run_workloads(options.workloads, bench))
    except (ResultsDiffer, WrongAnswer, JvmExited, Rejected, ServerFault) as error:
        sys.exit(f"bench: {error}")
    print(as_table(results), file=sys.stderr if options.json else sys.stdout)
    if options.json:
        print(as_json(results))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument(
        "workloads",
        nargs="*",
        default=DEFAULT_WORKLOADS,
        metavar="WORKLOAD",
        help=f"of {', '.join(WORKLOADS)} (default: {' '.join(DEFAULT_WORKLOADS)})",
    )
    parser.add_argument("--json", action="store_true", help="print the results as a JSON array")
    parser.add_argument("--records", type=positive, default=10_000_000, help="default: 10 million")
    parser.add_argument("--runs", type=positive, default=3, help="default: the median of 3")
    parser.add_argument(
        "--engines",
        type=lambda text: text.split(","),
        default=list(ENGINES),
        help=f"default: {','.join(ENGINES)}",
    )
    parser.add_argument(
        "--keep", action="store_true", help="leave the broker and its records for the next run"
    )
    options = parser.parse_intermixed_args()
    for given, known in ((options.workloads, WORKLOADS), (options.engines, ENGINES)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"there is no {unknown[0]}: choose from {', '.join(known)}")
    return options


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def as_table(results: list[Result]) -> str:
    layout = "{:19}{:20}{:>12}{:>9}{:>9}{:>9}{:>15}{:>14}".format
    titles = ("records", "CPU s", "wall s", "peak MB", "records/CPU s", "broker CPU s")
    lines = [layout("workload", "engine", *titles)]
    for result in results:
        usage = result.usage
        cells = (
            f"{result.records:,}",
            f"{usage.cpu_seconds:.2f}",
            f"{usage.wall_seconds:.2f}",
            f"{usage.peak_rss_mb:.0f}",
            f"{result.records / usage.cpu_seconds:,.0f}" if result.records else "-",
            f"{usage.broker_cpu_seconds:.2f}" if usage.broker_cpu_seconds else "-",
        )
        lines.append(layout(result.workload, result.engine, *cells))
    weir = {result.workload: result.usage for result in results if result.engine == "weir"}
    for peer in results:
        if peer.engine != "weir" and (own := weir.get(peer.workload)):
            lines.append(
                f"{peer.workload}: weir does {peer.usage.cpu_seconds / own.cpu_seconds:.1f} times"
                f" the records per CPU-second of {peer.engine},"
                f" in {own.peak_rss_mb / peer.usage.peak_rss_mb:.0%} of its memory"
            )
    for query in QUERIES:
        if query != TUMBLING and (own := weir.get(query.name)):
            ratio = weir[TUMBLING.name].cpu_seconds / own.cpu_seconds
            lines.append(f"{query.name}: {ratio:.2f} times the records per CPU-second of JSON")
    return "\n".join(lines)


def as_json(results: list[Result]) -> str:
    rows = [
        {
            "workload": result.workload,
            "engine": result.engine,
            "records": result.records,
            "cpu_seconds": round(result.usage.cpu_seconds, 3),
            "wall_seconds": round(result.usage.wall_seconds, 3),
            "peak_rss_mb": round(result.usage.peak_rss_mb, 1),
        }
        for result in results
    ]
    return json.dumps(rows, indent=2)


if __name__ == "__main__":
    main()
