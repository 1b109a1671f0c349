"""/clusterStatus, /ksql/terminate, and what the server tells of its queries' progress."""

import json
import subprocess

import pytest

from harness import wait_for

embedded_only = pytest.mark.parametrize("broker", ["embedded"], indirect=True)


def create_totals(weir):
    weir.execute(f"""
        CREATE STREAM visits (page STRING KEY, ms INT)
          WITH (KAFKA_TOPIC='{weir.topic("visits")}', VALUE_FORMAT='JSON', PARTITIONS=2);
        CREATE TABLE totals AS SELECT page, COUNT(*) AS n FROM visits GROUP BY page;
        INSERT INTO visits VALUES ('home', 1);""")
    weir.sync()


def curl(weir, path, body=None):
    command = ["curl", "-sS", "--noproxy", "*", "--http2-prior-knowledge", weir.url + path]
    command += [] if body is None else ["--data-binary", "@-"]
    return subprocess.run(command, input=body, capture_output=True, text=True, check=True).stdout


@embedded_only
def test_a_paused_query_shows_its_lag_and_rate(weir):
    create_totals(weir)
    weir.execute(
        "PAUSE ALL; INSERT INTO visits VALUES ('a', 1); INSERT INTO visits VALUES ('b', 1);"
    )
    (query,) = weir.execute("SHOW QUERIES;")[0]["queries"]
    assert query["lag"] == 2
    assert 0 < query["counters"]["recordsPerSecond"] <= 1
    assert query["counters"]["lastError"] is None

    host = json.loads(curl(weir, "/clusterStatus"))["clusterStatus"][f"127.0.0.1:{weir.port}"]
    assert host["hostAlive"]
    placed = host["activeStandbyPerQuery"][query["id"]]
    assert [p["partition"] for p in placed["activePartitions"]] == [0, 1]
    lags = host["hostStoreLags"]["stateStoreLags"][f"{query['id']}#{placed['activeStores'][0]}"]
    assert sum(lag["offsetLag"] for lag in lags["lagByPartition"].values()) == 2


@embedded_only
def test_a_failed_query_shows_its_last_error(weir):
    weir.execute("""
        CREATE STREAM notes (k STRING KEY, t STRING)
          WITH (KAFKA_TOPIC='notes', VALUE_FORMAT='JSON', PARTITIONS=1);
        CREATE TABLE all_notes AS SELECT k, COLLECT_LIST(RPAD(t, 9000000, 'x')) AS l
          FROM notes GROUP BY k;
        INSERT INTO notes VALUES ('a', 'b');""")

    def last_error():
        return weir.execute("SHOW QUERIES;")[0]["queries"][0]["counters"]["lastError"]

    assert "bytes" in wait_for(last_error, "the query to fail")


def test_terminate_removes_the_service_and_the_chosen_sinks(weir):
    create_totals(weir)
    weir.execute(f"""
        CREATE STREAM kept AS SELECT * FROM visits;
        CREATE SOURCE TABLE pages (page STRING PRIMARY KEY, ms INT)
          WITH (KAFKA_TOPIC='{weir.topic("visits")}', VALUE_FORMAT='JSON');""")
    for bad in ('["a)|(b"]', '"TOTALS"', "[1]"):
        reply = json.loads(curl(weir, "/ksql/terminate", f'{{"deleteTopicList": {bad}}}'))
        assert reply["error_code"] == 40000
    assert len(weir.execute("SHOW QUERIES;")[0]["queries"]) == 3

    patterns = [weir.topic(name) for name in ("TOT.*", "visits", "KEP")]
    (reply,) = json.loads(curl(weir, "/ksql/terminate", json.dumps({"deleteTopicList": patterns})))
    assert reply["commandStatus"]["status"] == "SUCCESS"
    assert weir.wait() == 0

    weir.start()
    assert weir.execute("SHOW STREAMS;")[0]["streams"] == []
    names = {topic["name"] for topic in weir.execute("SHOW TOPICS;")[0]["topics"]}
    own = {name for name in names if name.startswith(weir.topic(""))}
    assert own == {weir.topic("visits"), weir.topic("KEPT")}
    assert all(name.endswith(("-commands", "-slots")) for name in weir.internal_topics())


@embedded_only
@pytest.mark.parametrize(
    "bad",
    ["[1]", '{"ms": 3000000000}', '{"rowtime": -5}'],
    ids=["no object", "out of range", "unfit for the topic"],
)
def test_inserted_rows_before_a_bad_one_are_written_once(weir, bad):
    create_totals(weir)
    rows = [json.dumps({"page": "a", "ms": n}) for n in range(50)]
    body = "\n".join(['{"target": "visits"}', *rows, bad, "{}"])
    acks = [json.loads(line) for line in curl(weir, "/inserts-stream", body).splitlines()]
    assert [(ack["seq"], ack["status"]) for ack in acks] == list(enumerate(["ok"] * 50 + ["error"]))
    assert weir.rows("SELECT ms FROM visits WHERE page = 'a';") == [(n,) for n in range(50)]
