"""Each route, its errors, and clients that are slow or vanish."""

import http.client
import json
import socket
import subprocess
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from http.client import IncompleteRead
from urllib.parse import quote

import pytest

from harness import TIMEOUT_SECONDS, wait_for

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

VISITS = """CREATE STREAM visits (page STRING KEY, ms INT)
  WITH (KAFKA_TOPIC='visits', VALUE_FORMAT='JSON', PARTITIONS=1);"""
TOTALS = "CREATE TABLE totals AS SELECT page, COUNT(*) AS n FROM visits GROUP BY page;"


@contextmanager
def request(weir, method, path, body=None, headers=None):
    payload = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection = http.client.HTTPConnection("127.0.0.1", weir.port, timeout=TIMEOUT_SECONDS)
    with closing(connection):
        connection.request(method, path, payload, headers or {})
        with connection.getresponse() as response:
            yield response


def call(weir, method, path, body=None):
    with request(weir, method, path, body) as response:
        return response.status, json.loads(response.read() or "null")


def push_queries(weir):
    return [q for q in weir.execute("SHOW QUERIES;")[0]["queries"] if q["queryType"] == "PUSH"]


def test_info_and_health(weir):
    info = weir.call("GET", "/info")["KsqlServerInfo"]
    assert info["ksqlServiceId"] == weir.settings["ksql.service.id"]
    assert (info["version"], info["serverStatus"]) == ("0.29.0", "RUNNING")
    assert info["weirVersion"]
    assert weir.call("GET", f"{weir.url}/info") == {"KsqlServerInfo": info}

    metadata = weir.call("GET", "/v1/metadata")
    assert metadata["clusterId"] == weir.call("GET", "/v1/metadata/id")
    assert metadata["clusterId"]["scope"]["clusters"]["ksql-cluster"] == info["ksqlServiceId"]

    health = weir.call("GET", "/healthcheck")
    assert health["isHealthy"]
    assert health["details"]["kafka"] == {"isHealthy": True}


def test_bad_requests_are_refused_by_name(weir):
    weir.create_topic("t", 2)
    records = "/topics/t/records"
    cases = [
        ("GET", "/nothing", None, 40400, "/nothing"),
        ("GET", "/%FF", None, 40400, "\ufffd"),
        ("GET", "/ksql", None, 40500, "takes POST"),
        ("POST", "/ksql", b"{", 40000, "not valid JSON"),
        ("POST", "/ksql", b'{"ksql": "\xff"}', 40000, "not valid JSON"),
        ("POST", "/ksql", b"[" * 100_000 + b"]" * 100_000, 40000, "object"),
        ("POST", "/ksql", {"ksql": 1}, 40000, '"ksql"'),
        ("POST", "/ksql", {"ksql": "", "streamsProperties": {"a": []}}, 40000, '"a"'),
        ("POST", "/ksql", {"ksql": "SHOW\n  THINGS;"}, 40001, "line 2:3"),
        ("POST", "/ksql", {"ksql": "SELECT * FROM x;"}, 40002, "/query"),
        ("POST", "/ksql", {"ksql": "ASSERT TOPIC x TIMEOUT 1 MILLISECOND;"}, 41700, "x"),
        ("POST", "/query", {"ksql": "SELECT * FROM nowhere;"}, 40001, "NOWHERE"),
        ("POST", "/query", {"ksql": "SHOW STREAMS;"}, 40001, "/ksql"),
        ("POST", "/close-query", {"queryId": "q"}, 40000, "No query with id q"),
        ("PUT", "/topics/u", {"partitions": 0}, 40000, "partitions"),
        ("GET", "/topics/missing/records", None, 40400, "missing"),
        ("POST", "/topics/missing/records", [{}], 40400, "missing"),
        ("GET", f"{records}?encoding=hex", None, 40000, "hex"),
        ("POST", records, b"", 40000, "array"),
        ("POST", records, {"value": 1}, 40000, "array"),
        ("POST", records, b"[{}] []", 40000, "after the array"),
        ("POST", records, b'[{"value": 1}', 40000, "JSON"),
        ("POST", records, b'[{"value": {"a": tru}}]', 40000, "not valid JSON"),
        ("POST", records, [{}, 1], 40000, "Record 2"),
        ("POST", records, [{"page": "home"}], 40000, '"page"'),
        ("POST", records, [{"timestamp": -5}], 40000, "timestamp"),
        ("POST", records, [{"partition": 2}], 40000, "partition"),
        ("POST", records, [{"headers": [{"value": "v"}]}], 40000, "header"),
        ("POST", f"{records}?encoding=base64", [{"key": "!"}], 40000, "base64"),
    ]
    for method, path, body, code, part in cases:
        status, error = call(weir, method, path, body)
        assert (status, error["error_code"]) == (code // 100, code), (path, error)
        assert part in error["message"]
    assert weir.read("t") == []


def test_statements_answer_in_order_up_to_the_one_that_fails(weir):
    failing = "ASSERT NOT EXISTS TOPIC 'visits' TIMEOUT 1 MILLISECOND;"
    status, error = call(weir, "POST", "/ksql", {"ksql": f"{VISITS} {TOTALS} {failing}"})
    assert (status, error["@type"], error["statementText"]) == (417, "statement_error", failing)
    stream, table = error["entities"]
    assert (stream["@type"], stream["statementText"]) == ("currentStatus", VISITS)
    assert table["commandStatus"]["status"] == "SUCCESS"
    assert table["commandStatus"]["queryId"].startswith("CTAS_TOTALS_")
    assert table["commandSequenceNumber"] > stream["commandSequenceNumber"]

    body = {
        "ksql": "DESCRIBE ${name};",
        "sessionVariables": {"name": "totals"},
        "commandSequenceNumber": table["commandSequenceNumber"],
    }
    assert weir.call("POST", "/ksql", body)[0]["sourceDescription"]["type"] == "TABLE"


def test_each_statement_has_its_entity(weir):
    weir.execute(f"{VISITS} {TOTALS} CREATE TYPE money AS STRUCT<amount DECIMAL(9, 2)>;")
    cases = [
        ("SHOW STREAMS;", "streams", "streams"),
        ("SHOW TABLES;", "tables", "tables"),
        ("SHOW TABLES EXTENDED;", "source_descriptions", "sourceDescriptions"),
        ("DESCRIBE visits EXTENDED;", "sourceDescription", "sourceDescription"),
        ("SHOW QUERIES;", "queries", "queries"),
        ("SHOW QUERIES EXTENDED;", "query_descriptions", "queryDescriptions"),
        ("EXPLAIN SELECT * FROM visits EMIT CHANGES;", "queryDescription", "queryDescription"),
        ("SHOW TOPICS;", "kafka_topics", "topics"),
        ("SHOW TOPICS EXTENDED;", "kafka_topics_extended", "topics"),
        ("SHOW PROPERTIES;", "properties", "properties"),
        ("SHOW FUNCTIONS;", "function_names", "functions"),
        ("DESCRIBE FUNCTION count;", "describe_function", "functions"),
        ("DEFINE a='b'; SHOW VARIABLES;", "variables", "variables"),
        ("ASSERT TOPIC 'visits';", "assert_topic", "exists"),
        (VISITS.replace("STREAM", "STREAM IF NOT EXISTS"), "warning_entity", "message"),
    ]
    for sql, kind, field in cases:
        (entity,) = weir.execute(sql)
        assert entity["@type"] == kind
        assert entity[field], sql

    (amount,) = weir.execute("SHOW TYPES;")[0]["types"]["MONEY"]["fields"]
    assert amount["schema"]["parameters"] == {"precision": 9, "scale": 2}


def test_rows_of_every_type(weir):
    weir.execute("""
        CREATE STREAM things (price DECIMAL(6, 2), seen TIMESTAMP, born DATE, raw BYTES,
                              box STRUCT<sizes ARRAY<DOUBLE>, tags MAP<STRING, BOOLEAN>>)
          WITH (KAFKA_TOPIC='things', VALUE_FORMAT='JSON', PARTITIONS=1);""")
    box = {"sizes": [1, None], "tags": {"new": True}}
    weir.send("things", [{"price": 1.5, "seen": 1500, "born": 1, "raw": "AQI=", "box": box}])
    with request(weir, "POST", "/query", {"ksql": "SELECT * FROM things;"}) as response:
        header, row, end = response.read().decode().split(",\n")
    assert "`PRICE` DECIMAL(6, 2), `SEEN` TIMESTAMP" in header
    assert row == (
        '{"row":{"columns":[1.50,"1970-01-01T00:00:01.500","1970-01-02","AQI=",'
        '{"SIZES":[1.0,null],"TAGS":{"new":true}}]}}'
    )
    assert end == '{"finalMessage":"Query Completed"}]'


def test_plain_records_keep_their_bytes(weir):
    assert weir.call("PUT", "/topics/t") == {"created": True}
    assert weir.call("PUT", "/topics/t") == {"created": False}
    body = b"""[{"key": "home", "value": {"price": 1.50}, "timestamp": 0},
                {"key": 7, "value": "a,b", "headers": [{"key": "h", "value": null}]}, {}]"""
    assert call(weir, "POST", "/topics/t/records", body) == (200, {"written": 3})
    assert [(r.key, r.value, r.headers) for r in weir.read("t")] == [
        (b"home", b'{"price": 1.50}', []),
        (b"7", b"a,b", [("h", None)]),
        (None, None, []),
    ]

    _, records = call(weir, "GET", "/topics/t/records")
    assert [(r["key"], r["value"], r["offset"]) for r in records] == [
        ("home", {"price": 1.5}, 0),
        (7, "a,b", 1),
        (None, None, 2),
    ]
    assert records[0]["timestamp"] == 0
    weir.create_topic("copy", 1)
    with request(weir, "GET", "/topics/t/records") as response:
        call(weir, "POST", "/topics/copy/records", response.read())
    assert weir.read("copy") == weir.read("t")


def test_a_push_query_streams_lines_and_ends_when_its_client_leaves(weir):
    weir.execute(VISITS)
    body = {"ksql": "SELECT ms FROM visits EMIT CHANGES;"}
    with request(weir, "POST", "/query", body) as response:
        assert b'"schema":"`MS` INTEGER"' in response.readline()
        weir.send("visits", [{"ms": 5}])
        assert response.readline() == b'{"row":{"columns":[5]}},\n'
        assert len(push_queries(weir)) == 1
    wait_for(lambda: not push_queries(weir), "the query to end")


def test_query_stream_and_close_query(weir):
    weir.execute(VISITS)
    body = {"sql": "SELECT ms FROM visits EMIT CHANGES;"}
    with request(weir, "POST", "/query-stream", body) as response:
        header = json.loads(response.readline())
        assert (header["columnNames"], header["columnTypes"]) == (["MS"], ["INTEGER"])
        weir.send("visits", [{"ms": 5}])
        assert response.readline() == b"[5]\n"
        weir.call("POST", "/close-query", {"queryId": header["queryId"]})
        assert response.read() == b""
    wait_for(lambda: not push_queries(weir), "the query to end")


def test_a_client_that_does_not_read_holds_up_only_itself(weir):
    count = 20_000
    weir.execute(VISITS)
    body = {"ksql": f"SELECT ms, '{'x' * 1000}' AS wide FROM visits EMIT CHANGES LIMIT {count};"}
    with request(weir, "POST", "/query", body) as slow:
        weir.send("visits", [{"ms": n} for n in range(count)])
        assert len(weir.rows(f"SELECT ms FROM visits EMIT CHANGES LIMIT {count};")) == count
        weir.sync()
        _, *rows, end = json.loads(slow.read())
    assert [row["row"]["columns"][0] for row in rows] == list(range(count))
    assert end == {"finalMessage": "Limit Reached"}


def test_the_server_stops_with_clients_connected(weir):
    weir.execute(VISITS)
    body = {"ksql": "SELECT ms FROM visits EMIT CHANGES;"}
    with (
        request(weir, "POST", "/query", body) as response,
        socket.create_connection(("127.0.0.1", weir.port)) as half_sent,
    ):
        assert b"header" in response.readline()
        half_sent.sendall(b"POST /ksql HTTP/1.1\r\nContent-Length: 10\r\n\r\n{")
        weir.stop()
        # Whether the cause gets out in time or not, the answer must not look whole.
        with suppress(IncompleteRead, ConnectionError):
            assert b"the server is shutting down" in response.read()


def test_command_status_and_property_validity(weir):
    (created,) = weir.execute(VISITS)
    assert weir.call("GET", "/status") == {"commandStatuses": {created["commandId"]: "SUCCESS"}}
    assert weir.call("GET", "/status/stream/VISITS/create") == {
        "status": "SUCCESS",
        "message": created["commandStatus"]["message"],
    }
    assert call(weir, "GET", "/status/stream/OTHER/create")[0] == 404

    assert weir.call("GET", "/is_valid_property/auto.offset.reset") is True
    assert call(weir, "GET", "/is_valid_property/ksql.service.id")[0] == 400


def curl(weir, path, *flags):
    return ["curl", "-sSN", "--noproxy", "*", "-m", str(TIMEOUT_SECONDS), *flags, weir.url + path]


@pytest.mark.parametrize("flag", ["--http2", "--http2-prior-knowledge"])
def test_http2(weir, flag):
    count = 20_000
    weir.execute(VISITS)

    def post(path, body):
        command = curl(weir, path, flag, "--data-binary", "@-", "-w", "%{http_version}")
        reply = subprocess.run(
            command, input=json.dumps(body), text=True, capture_output=True, check=True
        )
        assert reply.stdout.endswith("2")
        return reply.stdout[:-1]

    post("/topics/visits/records", [{"value": {"ms": n}} for n in range(count)])
    _, *rows = post("/query-stream", {"sql": "SELECT ms FROM visits;"}).splitlines()
    assert rows == [f"[{n}]" for n in range(count)]
    assert json.loads(post("/ksql", {"ksql": "nonsense;"}))["error_code"] == 40001


def test_rows_are_acknowledged_while_the_request_is_open(weir):
    weir.execute(VISITS)
    connection = http.client.HTTPConnection("127.0.0.1", weir.port, timeout=TIMEOUT_SECONDS)
    first, second = b'{"target": "visits"}\n{"page": "a", "ms": 1}\n', b'{"PAGE": "b"}'
    with closing(connection):
        connection.request(
            "POST", "/inserts-stream", first, {"Content-Length": len(first + second)}
        )
        response = connection.getresponse()
        assert response.readline() == b'{"status":"ok","seq":0}\n'
        assert weir.rows("SELECT * FROM visits;") == [("a", 1)]
        connection.send(second)
        assert response.read() == b'{"status":"ok","seq":1}\n'
    assert weir.rows("SELECT * FROM visits;") == [("a", 1), ("b", None)]


def test_inserted_rows_of_every_type(weir):
    weir.execute("""
        CREATE STREAM things (n INT, price DECIMAL(30, 2), seen TIMESTAMP, raw BYTES, `note` STRING,
                              box STRUCT<sizes ARRAY<DOUBLE>, tags MAP<STRING, BOOLEAN>>)
          WITH (KAFKA_TOPIC='things', VALUE_FORMAT='JSON', PARTITIONS=1);""")

    def insert(rows, target="things"):
        body = f'{{"target": "{target}"}}\n{rows}'.encode()
        command = curl(weir, "/inserts-stream", "--http2-prior-knowledge", "--data-binary", "@-")
        command += ["-H", "Accept: application/json"]
        return json.loads(
            subprocess.run(command, input=body, capture_output=True, check=True).stdout
        )

    acks = insert(r"""
        {"n": -1, "price": 12345678901234567890.5, "seen": 1500, "raw": "AQI=", "note": "'$${a}"}
        {"seen": "2020-01-02T03:04:05", "box": {"tags": {"new": true}, "sizes": [1, null, 2e3]}}
        {"box": {"sizes": [], "tags": {}}, "rowtime": 5}
        {}""")
    assert acks == [{"status": "ok", "seq": n} for n in range(4)]
    box = {"SIZES": [1, None, 2000], "TAGS": {"new": True}}
    assert weir.rows("SELECT * FROM things;") == [
        (
            -1,
            Decimal("12345678901234567890.50"),
            "1970-01-01T00:00:01.500",
            "AQI=",
            "'$${a}",
            None,
        ),
        (None, None, "2020-01-02T03:04:05.000", None, None, box),
        (None, None, None, None, None, {"SIZES": [], "TAGS": {}}),
        (None,) * 6,
    ]
    assert weir.read("things")[2].timestamp == 5

    for row in ('{"x": 1}', '{"n": 3000000000}', '{"n": 1.5}', '{"box": 1}', '{"n": "a"}', "[1]"):
        (ack,) = insert(f"{row}\n{{}}")
        assert (ack["status"], ack["seq"], ack["error_code"] // 100) == ("error", 0, 400), row
    assert "NOWHERE" in insert("{}", "nowhere")["message"]
    assert len(weir.read("things")) == 4


def test_a_query_over_a_websocket(weir):
    weir.execute(f"{VISITS} INSERT INTO visits VALUES ('a', 1);")

    def messages(sql):
        handshake = (
            f"GET /ws/query?request={quote(json.dumps({'ksql': sql}))} HTTP/1.1\r\n"
            "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a2V5\r\n\r\n"
        )
        with socket.create_connection(("127.0.0.1", weir.port), TIMEOUT_SECONDS) as client:
            client.sendall(handshake.encode())
            with client.makefile("rb") as reply:
                assert b" 101 " in reply.readline()
                http.client.parse_headers(reply)
                while head := reply.read(2):
                    size = head[1] if head[1] < 126 else int.from_bytes(reply.read(2))
                    payload = reply.read(size)
                    yield json.loads(payload) if head[0] == 0x81 else int.from_bytes(payload)

    columns, row, code = messages("SELECT ms FROM visits EMIT CHANGES LIMIT 1;")
    assert (columns[0]["name"], row, code) == ("MS", {"row": {"columns": [1]}}, 1000)
    failure, code = messages("SELECT ms FROM nowhere;")
    assert "NOWHERE" in failure["error"]
    assert code == 1011
    assert call(weir, "GET", "/ws/query")[0] == 400
