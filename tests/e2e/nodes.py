"""Several servers of one service, on Kafka."""

from collections.abc import Callable
from typing import Any

import pytest

from harness import Weir, wait_for

kafka_only = pytest.mark.parametrize("broker", ["kafka"], indirect=True)
PARTITIONS = 6


def host(node: Weir) -> str:
    return f"127.0.0.1:{node.port}"


def cluster_status(node: Weir) -> dict[str, Any]:
    return dict(node.call("GET", "/clusterStatus")["clusterStatus"])


def await_group(*nodes: Weir) -> dict[str, set[int]]:
    """Each node's slots, once all agree that these nodes share them."""

    def shares() -> dict[str, set[int]] | None:
        views = [
            {name: set(each["slots"]) for name, each in cluster_status(n).items() if each["slots"]}
            for n in nodes
        ]
        agreed = all(view == views[0] for view in views)
        return views[0] if agreed and set(views[0]) == {host(n) for n in nodes} else None

    return dict(wait_for(shares, "the nodes to share the slots"))


def start_nodes(
    new_weir: Callable[..., Weir], count: int, settings: dict[str, Any] | None = None
) -> list[Weir]:
    nodes = [new_weir(settings) for _ in range(count)]
    for node in nodes:
        node.start()
    await_group(*nodes)
    return nodes


def tasks(node: Weir, table: str) -> list[dict[str, Any]]:
    """Of the last stage of the query that writes the table, as DESCRIBE EXTENDED shows them."""
    source = node.execute(f"DESCRIBE {table} EXTENDED;")[0]["sourceDescription"]
    return [task for task in source["queryOffsetSummaries"][0]["tasks"] if task["stage"] == "sink"]


def owners(node: Weir, table: str) -> dict[int, str]:
    return {t["partition"]: t["host"] for t in tasks(node, table) if t["state"] != "STANDBY"}
