"""ksqlDB's clients, as others wrote them. Each creates, inserts, pulls, pushes and closes."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest
import requests
from ksqldb import KSQLdbClient

from harness import TIMEOUT_SECONDS, wait_for

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

CREATE = """
CREATE STREAM visits (page STRING KEY, ms INT)
  WITH (KAFKA_TOPIC='visits', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE totals AS SELECT page, SUM(ms) AS ms FROM visits GROUP BY page;"""
PUSH = "SELECT * FROM visits EMIT CHANGES;"
PULL = "SELECT * FROM totals WHERE page = 'café';"
VISITS = [{"page": "café", "ms": 5}, {"page": "café", "ms": 7}]
ACKS = [{"status": "ok", "seq": 0}, {"status": "ok", "seq": 1}]


@pytest.fixture
def weir(new_weir, monkeypatch):
    """With ksqlDB's default, by which a push query starts at the end of its stream."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = new_weir()
    del server.settings["ksql.streams.auto.offset.reset"]
    server.start()
    yield server
    wait_for(
        lambda: all(
            q["queryType"] != "PUSH" for q in server.execute("SHOW QUERIES;")[0]["queries"]
        ),
        "the client's push queries to end",
    )


def test_ksqldb_client_from_npm(weir):
    assert "NODE_PATH" in os.environ, "run: source scripts/lib/common.sh && use_node_packages"
    command = ["node", Path(__file__).parent / "clients/tour.js", str(weir.port)]
    assert subprocess.check_output(command, text=True, timeout=TIMEOUT_SECONDS) == "done\n"


def test_ksqldb_from_pypi(weir):
    client = KSQLdbClient(weir.url)
    assert [each["commandStatus"]["status"] for each in client.ksql(CREATE)] == ["SUCCESS"] * 2
    properties = {each["name"]: each["value"] for each in client.get_properties()}
    assert properties["ksql.service.id"] == weir.settings["ksql.service.id"]

    async def push():
        replies = client.query_async(PUSH, timeout=TIMEOUT_SECONDS)
        header = await anext(replies)
        assert client.inserts_stream("visits", VISITS) == ACKS
        assert [await anext(replies), await anext(replies)] == [["café", 5], ["café", 7]]
        assert client.close_query(header["queryId"])
        assert [reply async for reply in replies] == []

    asyncio.run(push())
    weir.sync()
    header, *rows = client.query_sync(PULL, timeout=TIMEOUT_SECONDS)
    assert (header["columnNames"], rows) == (["PAGE", "MS"], [["café", 12]])

    assert not client.close_query("nothing")
    with pytest.raises(requests.HTTPError) as refusal:
        client.ksql("DROP STREAM nowhere;")
    assert refusal.value.response.json()["error_code"] == 40001


@pytest.mark.parametrize(
    ("flag", "version"), [("--http1.1", "1.1"), ("--http2", "2"), ("--http2-prior-knowledge", "2")]
)
def test_curl(weir, flag, version):
    def curl(path, *lines):
        body = "\n".join(map(json.dumps, lines))
        options = ["-sSN", flag, "-m", str(TIMEOUT_SECONDS), "-w", "\n%{http_code} %{http_version}"]
        return ["curl", *options, "--data-binary", body, weir.url + path]

    def post(path, *lines):
        *reply, ending = subprocess.check_output(curl(path, *lines), text=True).splitlines()
        # A request that is answered while it is still being sent cannot change its protocol.
        declines_upgrade = (path, flag) == ("/inserts-stream", "--http2")
        assert ending == f"200 {'1.1' if declines_upgrade else version}"
        return [json.loads(line) for line in reply if line]

    (created,) = post("/ksql", {"ksql": CREATE})
    assert [each["commandStatus"]["status"] for each in created] == ["SUCCESS"] * 2

    with subprocess.Popen(curl("/query-stream", {"sql": PUSH}), stdout=subprocess.PIPE) as push:
        header = json.loads(push.stdout.readline())
        assert post("/inserts-stream", {"target": "visits"}, *VISITS) == ACKS
        assert [json.loads(push.stdout.readline()) for _ in VISITS] == [["café", 5], ["café", 7]]
        post("/close-query", {"queryId": header["queryId"]})
        assert push.stdout.read().decode() == f"\n200 {version}"
    assert push.returncode == 0

    weir.sync()
    assert post("/query-stream", {"sql": PULL})[1:] == [["café", 12]]

    with subprocess.Popen(curl("/query", {"ksql": PUSH}), stdout=subprocess.PIPE) as push:
        assert b"header" in push.stdout.readline()
        post("/ksql", {"ksql": "INSERT INTO visits VALUES ('home', 1);"})
        assert push.stdout.readline() == b'{"row":{"columns":["home",1]}},\n'
        push.terminate()
