"""Statements, pull queries and descriptions in a service of several servers."""

import http.client
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import compacted, decoded, record, wait_for
from nodes import PARTITIONS, await_group, cluster_status, host, kafka_only, owners, start_nodes
from server import Rejected, ServerFault

pytestmark = kafka_only


def create_visits(node):
    node.execute(f"""CREATE STREAM visits (k STRING KEY, page STRING) WITH
        (KAFKA_TOPIC='{node.topic("visits")}', VALUE_FORMAT='JSON', PARTITIONS={PARTITIONS});""")


def test_any_node_answers_a_pull_query_whole(new_weir):
    nodes = start_nodes(new_weir, 3)
    first = nodes[0]
    create_visits(first)
    nodes[1].execute("""
        CREATE TABLE totals AS SELECT page, COUNT(*) AS n, RPAD(page, 100, '.') AS wide
          FROM visits GROUP BY page;
        CREATE TABLE windows AS SELECT page, COUNT(*) AS n FROM visits
          WINDOW TUMBLING (SIZE 1 SECOND, RETENTION 2 DAYS, GRACE PERIOD 1 DAY) GROUP BY page;""")
    nodes[2].execute(f"""CREATE SOURCE TABLE latest (k STRING PRIMARY KEY, page STRING)
        WITH (KAFKA_TOPIC='{first.topic("visits")}', VALUE_FORMAT='JSON');""")
    pages = [f"p{i % 3000:04}" for i in range(4000)]
    # Not where Java's partitioner would put them.
    visits = [record(f"k{i}", {"page": p}, i, i % PARTITIONS) for i, p in enumerate(pages)]
    first.produce(first.topic("visits"), visits)
    nodes[2].sync()

    assert Counter(owners(first, "totals").values()).keys() == {host(n) for n in nodes}
    totals = sorted(Counter(pages).items())
    for node in nodes:
        assert sorted(node.rows("SELECT page, n, wide FROM totals;")) == [
            (page, n, page.ljust(100, ".")) for page, n in totals
        ]
        for page, n in totals[995:1005]:
            assert node.rows(f"SELECT n FROM totals WHERE page = '{page}';") == [(n,)]
        listed = ", ".join(f"'{page}'" for page, _ in [*totals[:40], ("none", 0)])
        assert (
            sorted(node.rows(f"SELECT page, n FROM totals WHERE page IN ({listed});"))
            == totals[:40]
        )
        ranged = node.rows("SELECT page, n FROM totals WHERE page >= 'p0990' AND page < 'p1020';")
        assert sorted(ranged) == totals[990:1020]
        assert len(set(node.rows("SELECT page FROM totals LIMIT 1700;"))) == 1700
        assert node.rows("SELECT WINDOWSTART FROM windows WHERE page = 'p0007';") == [(0,), (3000,)]
        assert node.rows("SELECT n FROM totals WHERE page = 'none';") == []
        keys = ", ".join(f"'k{i}'" for i in range(20))
        found = node.rows(f"SELECT page FROM latest WHERE k IN ({keys});")
        assert sorted(found) == [(page,) for page in pages[:20]]

    queries = nodes[1].execute("SHOW QUERIES;")[0]["queries"]
    assert {(q["lag"], q["counters"]["recordsIn"]) for q in queries} == {(0, len(pages))}
    assert all(query["statusCount"] == {"RUNNING": 3} for query in queries)


def test_statements_take_effect_on_all_and_conflicts_have_one_winner(new_weir):
    nodes = start_nodes(new_weir, 3)
    create_visits(nodes[0])
    for i in range(6):
        nodes[i % 3].execute(f"CREATE TYPE t{i} AS INT;")
        assert f"T{i}" in nodes[(i + 1) % 3].execute("SHOW TYPES;")[0]["types"]

    def create(node):
        try:
            node.execute("CREATE TABLE totals AS SELECT page, COUNT(*) FROM visits GROUP BY page;")
        except Rejected as refusal:
            return str(refusal)
        return None

    with ThreadPoolExecutor() as pool:
        refusals = [refusal for refusal in pool.map(create, nodes) if refusal]
    assert len(refusals) == 2
    assert all("already" in refusal for refusal in refusals)
    wait_for(
        lambda: sum(name.endswith("-changelog") for name in nodes[0].internal_topics()) == 1,
        "the losers to take back the topics that they had prepared",
    )


def test_a_failure_on_one_node_shows_on_the_others(new_weir):
    nodes = start_nodes(new_weir, 2)
    create_visits(nodes[0])
    nodes[0].execute("""CREATE TABLE lists AS
        SELECT k, COLLECT_LIST(RPAD(page, 9000000, 'x')) AS l FROM visits GROUP BY k;""")
    other = next(node for node in nodes if host(node) != owners(nodes[0], "lists")[0])
    failing = next(node for node in nodes if node is not other)
    other.produce(other.topic("visits"), [record("a", {"page": "p"}, 1, 0)])

    with pytest.raises(ServerFault, match=f"has failed at {failing.url}"):
        other.sync()
    (query,) = other.execute("SHOW QUERIES EXTENDED;")[0]["queryDescriptions"]
    assert query["state"] == "ERROR"
    assert query["ksqlHostQueryStatus"] == {host(other): "RUNNING", host(failing): "ERROR"}
    assert query["queryErrors"][0]["errorMessage"].startswith(f"on {host(failing)}: ")


def test_joins_and_final_windows_span_nodes(new_weir):
    nodes = start_nodes(new_weir, 2, {"weir.partition.idle.timeout.ms": 1000})
    first, second = nodes
    create_visits(first)
    first.execute(f"""CREATE TABLE pages (page STRING PRIMARY KEY, owner STRING) WITH
        (KAFKA_TOPIC='{first.topic("pages")}', VALUE_FORMAT='JSON', PARTITIONS={PARTITIONS});""")
    first.produce(
        first.topic("pages"), [record(f"p{i}", {"owner": f"o{i % 4}"}, 1) for i in range(20)]
    )
    visits = [record(f"k{i}", {"page": f"p{i % 20}"}, 10 * (i + 1)) for i in range(600)]
    first.produce(first.topic("visits"), visits[:300])
    second.execute("""
        CREATE TABLE finals AS SELECT owner, COUNT(*) AS n
          FROM visits JOIN pages ON visits.page = pages.page
          WINDOW TUMBLING (SIZE 1 SECOND, GRACE PERIOD 10 SECONDS) GROUP BY owner EMIT FINAL;""")
    first.sync()

    # Each node's tasks now start again at another time than those that feed them.
    first.execute("PAUSE ALL;")
    first.produce(first.topic("visits"), visits[300:])
    second.execute("RESUME ALL;")
    second.sync()
    first.produce(first.topic("visits"), [record("end", {"page": "p0"}, 60_000)])

    expected = Counter((f"o{i % 4}", 10 * (i + 1) // 1000 * 1000) for i in range(600))
    wait_for(lambda: len(first.read(first.topic("FINALS"))) >= len(expected), "the last window")
    emitted = decoded(first.read(first.topic("FINALS")), window_bytes=8)
    assert len(emitted) == len(expected)
    assert compacted(emitted) == {key: (n,) for key, n in expected.items()}


def test_a_node_out_of_reach_is_named_and_no_part_passes_for_the_whole(new_weir):
    first = new_weir({"weir.pull.wait.ms": 200})
    first.start()
    # It serves as the address of a server that knows nothing of this service.
    stranger = new_weir({"bootstrap.servers": ""})
    stranger.start()
    hidden = new_weir({"ksql.advertised.listener": stranger.url})
    hidden.start()
    wait_for(lambda: cluster_status(first).get(host(stranger), {}).get("slots"), "both to join")
    create_visits(hidden)
    hidden.execute("CREATE TABLE totals AS SELECT page, COUNT(*) AS n FROM visits GROUP BY page;")
    hidden.send(hidden.topic("visits"), [{"page": f"p{i}"} for i in range(100)])
    hidden.sync()

    assert len(hidden.rows("SELECT * FROM totals;")) == 100
    with pytest.raises(ServerFault, match=r"503 .*cannot be read yet"):
        first.rows("SELECT * FROM totals;")


def test_routes_between_nodes_refuse_what_is_malformed(weir):
    for target in ("rows", "rows?protocol=1", "await?protocol=1", "other?protocol=1"):
        connection = http.client.HTTPConnection("127.0.0.1", weir.port, timeout=weir.timeout)
        connection.request("POST", f"/internal/{target}", b"\xff\xff\x03")
        response = connection.getresponse()
        assert response.status >= 400
        assert json.loads(response.read())["message"]
        connection.close()


def test_terminate_ends_every_node(new_weir):
    nodes = start_nodes(new_weir, 2)
    create_visits(nodes[0])
    nodes[0].execute("CREATE TABLE totals AS SELECT page, COUNT(*) FROM visits GROUP BY page;")
    nodes[1].call("POST", "/ksql/terminate", {})
    assert [node.wait() for node in nodes] == [0, 0]

    nodes[0].start()
    assert nodes[0].execute("SHOW STREAMS;")[0]["streams"] == []
    await_group(nodes[0])
