"""What a request and the configuration can say beside the SQL."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from server import Rejected, ServerFault

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

VISITS = """CREATE STREAM visits (page STRING KEY, ms INT)
  WITH (KAFKA_TOPIC='visits', VALUE_FORMAT='JSON', PARTITIONS=1);"""


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({}, ["audit-1", "my-audit-1", "orders"]),
        ({"ksql.hidden.topics": "audit-.*, order"}, ["_schemas", "my-audit-1", "orders"]),
    ],
)
def test_hidden_topics(new_weir, settings, shown):
    weir = new_weir(settings)
    weir.start()
    topics = ["_schemas", "audit-1", "my-audit-1", "orders"]
    for topic in topics:
        weir.create_topic(topic, 1)
    listed, everything = weir.execute("SHOW TOPICS; SHOW ALL TOPICS;")
    assert [topic["name"] for topic in listed["topics"]] == shown
    assert {topic["name"] for topic in everything["topics"]} > set(topics)


def test_a_malformed_hidden_topic_is_named_at_start_up(new_weir):
    with pytest.raises(ServerFault, match=r"ksql.hidden.topics holds '\(audit'"):
        new_weir({"ksql.hidden.topics": "(audit"}).start()


@pytest.mark.parametrize("path", ["/ksql", "/query", "/query-stream"])
def test_a_command_that_never_comes_times_the_request_out(new_weir, path):
    weir = new_weir({"ksql.server.command.response.timeout.ms": 10})
    weir.start()
    with pytest.raises(ServerFault, match="503 .*50301"):
        weir.call("POST", path, {"ksql": "SHOW STREAMS;", "commandSequenceNumber": 99})


def test_a_request_waits_for_its_command(new_weir):
    weir = new_weir({"ksql.server.command.response.timeout.ms": 60_000})
    weir.start()
    (first,) = weir.execute("CREATE TYPE millis AS INT;")
    body = {"ksql": "DESCRIBE visits;", "commandSequenceNumber": first["commandSequenceNumber"] + 1}
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(weir.call, "POST", "/ksql", body)
        assert weir.execute("SHOW STREAMS;")[0]["streams"] == []
        assert weir.execute(VISITS)[0]["commandSequenceNumber"] == body["commandSequenceNumber"]
        assert waiting.result()[0]["sourceDescription"]["name"] == "VISITS"


def test_session_variables_hold_for_one_request(weir):
    def post(path, sql, **variables):
        return weir.call("POST", path, {"ksql": sql, "sessionVariables": variables})

    weir.execute(VISITS)
    insert = "INSERT INTO visits VALUES ('${page}', ${ms});"
    script = f"{insert} DEFINE ms = '2'; {insert} UNDEFINE page; SHOW VARIABLES;"
    (left,) = post("/ksql", script, page="home", ms=1)
    assert left["variables"] == [{"name": "ms", "value": "2"}]
    assert weir.execute("SHOW VARIABLES;")[0]["variables"] == []

    select = "SELECT ms FROM ${source} WHERE page = 'home';"
    assert post("/query-stream", select, source="visits")[1:] == [[1], [2]]
    assert post("/query", select, source="visits")[1] == {"row": {"columns": [1]}}
    with pytest.raises(Rejected, match="source"):
        post("/query", select)
