"""Servers that run `ksql.queries.file`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import compacted, decoded, wait_for
from server import Rejected, ServerFault

on_kafka = pytest.mark.parametrize("broker", ["kafka"], indirect=True)
embedded = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

SOURCE = """CREATE STREAM sales (item STRING, n INT)
  WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON', PARTITIONS=1);
"""
TOTALS = "CREATE TABLE totals AS SELECT item, SUM(n) AS n FROM sales GROUP BY item;\n"
BIG = "CREATE STREAM big AS SELECT * FROM sales WHERE n > 10;\n"
SMALL = "INSERT INTO big SELECT * FROM sales WHERE n < 0;\n"


def give_file(weir, sql):
    path = weir.folder.with_suffix(".sql")
    path.write_text(sql.replace("{topic}", weir.topic("sales")))
    weir.settings["ksql.queries.file"] = path


def deploy(weir, sql):
    """Start it on the file, and stop it again. Returns what it says that it has done."""
    give_file(weir, sql)
    before = len(weir.log) if weir.folder.exists() else 0
    weir.start()
    weir.stop()
    return [line.split(".sql: ")[1] for line in weir.log[before:].splitlines() if ".sql: " in line]


def refusal(weir, sql):
    give_file(weir, sql)
    before = len(weir.log) if weir.folder.exists() else 0
    with pytest.raises(ServerFault, match="exited with status 1"):
        weir.start()
    return weir.log[before:]


def start_interactive(weir):
    del weir.settings["ksql.queries.file"]
    weir.start()


@on_kafka
def test_state_and_positions_outlast_restarts_and_changes(weir, new_weir):
    """`weir` only carries records to and from the topics, as a service of its own."""
    headless = new_weir({"ksql.service.id": weir.topic("headless_")})

    def sell(*counts):
        weir.send(weir.topic("sales"), [{"item": "tea", "n": n} for n in counts])

    def await_total(n):
        topic = weir.topic("TOTALS")
        wait_for(lambda: compacted(decoded(weir.read(topic))) == {"tea": (n,)}, f"a total of {n}")

    give_file(headless, SOURCE + TOTALS)
    headless.start()
    sell(1, 2)
    await_total(3)
    headless.stop()
    sell(40, 500)
    give_file(headless, SOURCE + TOTALS.replace("GROUP", "WHERE n < 100 GROUP") + BIG)
    headless.start()
    await_total(43)  # the old query has seen none of what came in between
    wait_for(lambda: len(weir.read(weir.topic("BIG"))) == 2, "the added query")


@on_kafka
def test_servers_that_start_together_run_each_statement_once(new_weir):
    servers = [new_weir(), new_weir()]
    for server in servers:
        give_file(server, SOURCE + BIG + SMALL)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda server: server.start(), servers))
    log = "".join(server.log for server in servers)
    for purpose in ("create stream SALES", "create stream BIG", "start an INSERT INTO BIG"):
        assert log.count(purpose) == 1


@embedded
def test_it_answers_only_about_itself(new_weir):
    weir = new_weir()
    give_file(weir, SOURCE + TOTALS)
    weir.start()
    health = weir.call("GET", "/healthcheck")
    assert health["isHealthy"]
    assert health["details"]["queries"]["isHealthy"]
    for request in (
        lambda: weir.execute("DROP TABLE totals;"),
        lambda: weir.execute("SHOW STREAMS;"),
        lambda: weir.query("SELECT * FROM totals;"),
        lambda: weir.create_topic("other", 1),
        lambda: weir.send(weir.topic("sales"), [{}]),
        lambda: weir.read(weir.topic("sales")),
    ):
        with pytest.raises(Rejected, match="headless"):
            request()


@embedded
def test_each_start_applies_what_has_changed(new_weir):
    weir = new_weir()
    bigger = "CREATE STREAM bigger AS SELECT n FROM big;\n"
    first = "CREATE TYPE money AS INT;\n" + SOURCE + TOTALS + BIG + bigger + SMALL
    assert len(deploy(weir, first)) == 6
    respelt = first.replace("CREATE TABLE totals", "-- Sums\ncreate table IF NOT EXISTS\n Totals")
    assert deploy(weir, respelt) == []
    assert deploy(weir, SOURCE + TOTALS) == [
        "remove query INSERTQUERY_3",
        "remove stream BIGGER",
        "remove stream BIG",
        "remove type MONEY AS INTEGER",
    ]
    assert deploy(weir, "DEFINE least='10';" + SOURCE + TOTALS + BIG.replace("10", "${least}")) == [
        "create stream BIG"
    ]
    wider = SOURCE.replace("n INT", "n INT, shop STRING") + TOTALS + BIG
    assert deploy(weir, wider) == ["replace stream SALES", "replace stream BIG"]
    assert deploy(weir, wider) == []

    start_interactive(weir)
    fields = weir.execute("DESCRIBE big;")[0]["sourceDescription"]["fields"]
    assert [field["name"] for field in fields] == ["ITEM", "N", "SHOP"]


@embedded
def test_a_refused_file_changes_nothing(new_weir):
    weir = new_weir()
    good = SOURCE + TOTALS + BIG + SMALL
    deploy(weir, good)
    for sql, message in {
        SOURCE + TOTALS.replace("SUM", "MAX"): "cannot replace table TOTALS",
        good.replace("n < 0", "n < 1"): "line 5:13: cannot replace query INSERTQUERY_2",
        SOURCE + TOTALS.replace("SUM(n)", "SUM(m)"): ".sql: line 3:41: ",
        SOURCE + "CREATE STREAM;": ".sql: line 3:14: ",
        TOTALS + BIG: "line 1:",
        good + "DROP TABLE totals;": "line 6:1: a headless server's file holds only",
        good + BIG: "line 6:15: BIG is defined twice",
        SOURCE: "holds no persistent query",
    }.items():
        assert message in refusal(weir, sql)
    assert deploy(weir, good) == []

    weir.settings["ksql.queries.file"] = weir.folder / "missing.sql"
    with pytest.raises(ServerFault, match=r"cannot read .*missing\.sql"):
        weir.start()


@embedded
def test_a_file_takes_over_an_interactive_service_only_in_full(weir):
    weir.execute(SOURCE.replace("{topic}", weir.topic("sales")) + TOTALS + BIG + "PAUSE ALL;")
    weir.stop()
    assert "lacks table TOTALS" in refusal(weir, SOURCE + BIG)
    assert deploy(weir, SOURCE + TOTALS + BIG) == ["resume the paused queries"]


@embedded
def test_a_failed_query_fails_the_health_check(weir):
    source = SOURCE.replace("{topic}", weir.topic("sales"))
    hoard = "CREATE TABLE hoard AS SELECT n, COLLECT_LIST(item) FROM sales GROUP BY n;"
    weir.execute(source + hoard + "PAUSE ALL;")
    for _ in range(20):  # more than one key's aggregates may hold
        weir.send(weir.topic("sales"), [{"item": "x" * 500_000, "n": 1}])
    weir.stop()
    give_file(weir, source + hoard)
    weir.start()

    def fault():
        try:
            weir.call("GET", "/healthcheck")
        except ServerFault as error:
            return str(error)

    assert "CTAS_HOARD_0 has failed" in wait_for(fault, "the query to fail")


@embedded
def test_functions_follow_the_file(new_weir):
    weir = new_weir()
    function = "CREATE FUNCTION f(n INT) RETURNS INT LANGUAGE LUA AS $$ return n; $$;\n"
    using = TOTALS.replace("SUM(n)", "SUM(f(n))")
    assert deploy(weir, function + SOURCE + using)[0] == "create function F"
    assert deploy(weir, SOURCE + function + using) == []
    assert deploy(weir, SOURCE + function.replace("n;", "-n") + using) == ["replace function F"]
    assert "F is defined twice" in refusal(weir, SOURCE + function + function + using)
    assert deploy(weir, SOURCE + BIG)[-1] == "remove function F"
