"""The results as tables, with weir's ratios to its peers and the measures over all queries."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean

import nexmark
from queries import QUERIES, TUMBLING
from results import Result

TITLES = {"weir": "weir", "flink": "Flink", "kafka-streams": "Kafka Streams"}
PEERS = [name for name in TITLES if name != "weir"]

ByEngine = dict[str, Result]


def by_workload(results: list[Result]) -> dict[str, ByEngine]:
    workloads: dict[str, ByEngine] = {}
    for result in results:
        workloads.setdefault(result.workload, {})[result.engine] = result
    return workloads


def nexmark_queries(results: list[Result]) -> dict[str, ByEngine]:
    """By their short names, in their order."""
    found = by_workload(results)
    return {w.removeprefix("nexmark-"): found[w] for w in nexmark.WORKLOADS if w in found}


def as_text(results: list[Result]) -> str:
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
            f"{result.rate:,.0f}" if result.records else "-",
            f"{usage.broker_cpu_seconds:.2f}" if usage.broker_cpu_seconds else "-",
        )
        lines.append(layout(result.workload, result.engine, *cells))
    weir = {result.workload: result for result in results if result.engine == "weir"}
    for peer in results:
        if peer.engine != "weir" and not peer.delays and (own := weir.get(peer.workload)):
            lines.append(
                f"{peer.workload}: weir does {own.rate / peer.rate:.1f} times"
                f" the records per CPU-second of {peer.engine},"
                f" in {own.usage.peak_rss_mb / peer.usage.peak_rss_mb:.0%} of its memory"
            )
    for query in QUERIES:
        if query != TUMBLING and (own := weir.get(query.name)):
            ratio = own.rate / weir[TUMBLING.name].rate
            lines.append(f"{query.name}: {ratio:.2f} times the records per CPU-second of JSON")
    lines += [f"{measure}: {figure}" for measure, figure in measures(results)]
    return "\n".join(lines)


def as_markdown(results: list[Result]) -> str:
    titles = [
        "query",
        "records",
        *(f"{title}, per CPU-second" for title in TITLES.values()),
        *(f"times {TITLES[peer]}" for peer in PEERS),
        *(f"{title}, peak MB" for title in TITLES.values()),
    ]
    rows = [
        [
            query,
            f"{next(iter(ran.values())).records:,}",
            *(f"{round(ran[name].rate, -2):,.0f}" if name in ran else "" for name in TITLES),
            *(f"{_speed(ran, peer):.1f}" if {"weir", peer} <= set(ran) else "" for peer in PEERS),
            *(f"{ran[name].usage.peak_rss_mb:,.0f}" if name in ran else "" for name in TITLES),
        ]
        for query, ran in nexmark_queries(results).items()
    ]
    overall = [list(measure) for measure in measures(results)]
    tables = [(["measure", "result"], overall), (titles, rows)]
    return "\n\n".join(_markdown_table(head, body) for head, body in tables if body)


def _markdown_table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [titles, ["---"] * len(titles), *rows])


def measures(results: list[Result]) -> Iterator[tuple[str, str]]:
    yield from _against_peers(nexmark_queries(results))
    for result in results:
        if result.delays:
            p50, p99 = result.delays["p50_ms"], result.delays["p99_ms"]
            yield f"latency of {TITLES[result.engine]}", f"p50 {p50:.0f} ms, p99 {p99:.0f} ms"
    weir = {result.workload: result for result in results if result.engine == "weir"}
    for what in ("records", "keys", "partitions"):
        if (base := weir.get("scale-base")) and (large := weir.get(f"scale-{what}")):
            yield f"cost per record at ten times the {what}", f"{base.rate / large.rate:.2f} times"
    if (one := weir.get("scale-cores-1")) and (two := weir.get("scale-cores-2")):
        slow, fast = (result.records / result.usage.wall_seconds for result in (one, two))
        figure = f"{fast / slow:.2f} times: {fast:,.0f} and {slow:,.0f} records a second"
        yield "two cores against one, on the embedded log", figure


def _against_peers(queries: dict[str, ByEngine]) -> Iterator[tuple[str, str]]:
    compared = {query: ran for query, ran in queries.items() if "weir" in ran and len(ran) > 1}
    if not compared:
        return
    for peer in PEERS:
        if ratios := {query: _speed(ran, peer) for query, ran in compared.items() if peer in ran}:
            yield (
                f"records per CPU-second against {TITLES[peer]}, geometric mean of {len(ratios)}",
                _mean_speed(ratios),
            )
    ratio, worst = min(
        (_speed(ran, peer), f"{query} against {TITLES[peer]}")
        for query, ran in compared.items()
        for peer in PEERS
        if peer in ran
    )
    yield "the worst query against its better peer", f"{ratio:.1f} times: {worst}"
    shares = [
        ran["weir"].usage.peak_rss_mb / min(ran[p].usage.peak_rss_mb for p in PEERS if p in ran)
        for ran in compared.values()
    ]
    yield (
        f"peak memory against each query's smaller peer, geometric mean of {len(shares)}",
        f"{geometric_mean(shares):.0%}",
    )


def _mean_speed(ratios: dict[str, float]) -> str:
    figure = f"{geometric_mean(ratios.values()):.2f} times"
    *others, best = sorted(ratios, key=lambda query: ratios[query])
    if others:
        figure += f", and {geometric_mean(ratios[q] for q in others):.2f} without {best}, the best"
    return figure


def _speed(ran: ByEngine, peer: str) -> float:
    return ran["weir"].rate / ran[peer].rate
