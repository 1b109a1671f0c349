"""The memory limit, and the refusals that docs/limits.md lists for statements and folders."""

import json
import socket
from collections import Counter
from contextlib import ExitStack

import pytest

from harness import TIMEOUT_SECONDS, record
from server import Rejected, ServerFault

embedded_only = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

LEAST_MEMORY = {"weir.memory.limit": "64MB"}
EVENTS = """
CREATE STREAM events (id STRING KEY, n INT, note STRING)
  WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON', PARTITIONS={partitions});"""


def started(new_weir, settings, partitions=1):
    weir = new_weir(settings)
    weir.start()
    weir.execute(EVENTS.format(topic=weir.topic("events"), partitions=partitions))
    return weir


def test_more_partitions_and_state_than_memory_give_the_same_results(new_weir):
    """The one worker has four seats for 24 inputs, and its caches hold a part of the groups."""
    weir = started(new_weir, LEAST_MEMORY, partitions=8)
    rows, note = 6000, "x" * 1000
    events = [record(f"k{n}", {"n": n % 4000, "note": note}, 1000 + n) for n in range(rows)]
    for first in range(0, rows, 2000):
        weir.produce(weir.topic("events"), events[first : first + 2000])
    weir.execute("""
        CREATE TABLE notes AS SELECT n, COUNT(*) AS c, MAX(note) AS note FROM events GROUP BY n;
        CREATE STREAM twins AS SELECT * FROM events;
        CREATE STREAM pairs AS SELECT e.id, t.n FROM events e
          JOIN twins t WITHIN 1 HOUR GRACE PERIOD 1 HOUR ON e.id = t.id;""")
    weir.sync()

    expected = Counter(n % 4000 for n in range(rows))
    assert sorted(weir.rows("SELECT n, c, LEN(note) FROM notes;")) == [
        (n, count, len(note)) for n, count in sorted(expected.items())
    ]
    assert Counter(n for (n,) in weir.rows("SELECT t_n FROM pairs;")) == expected


@embedded_only
def test_rows_in_many_hopping_windows_are_taken_a_few_at_a_time(new_weir):
    weir = started(new_weir, LEAST_MEMORY)
    weir.produce(weir.topic("events"), [record("k", {"n": n}, 10_000_000) for n in range(20)])
    weir.execute("""
        CREATE TABLE hops AS SELECT id, SUM(n) AS total FROM events
          WINDOW HOPPING (SIZE 5000 SECONDS, ADVANCE BY 1 SECOND) GROUP BY id;""")
    weir.sync()
    assert weir.rows("SELECT total FROM hops;") == [(190,)] * 5000


@embedded_only
def test_statements_past_a_limit_are_refused(new_weir):
    weir = started(new_weir, {"weir.memory.limit": "1g"})
    megabyte = "x" * (1 << 20)
    select = "SELECT {} FROM events;".format
    hop = (
        "SELECT id, COUNT(*) FROM events WINDOW HOPPING (SIZE {}, ADVANCE BY 1 SECOND) GROUP BY id;"
    )
    for fits, too_much, cause in [
        (select(f"'{megabyte * 3}'"), select(f"'{megabyte * 4}'"), "longer than 4 MiB"),
        (select("(" * 300 + "n" + ")" * 300), select("(" * 99_999 + "n"), "400 levels deep"),
        (hop.format("1 DAY"), hop.format("2 DAYS"), "172800 windows, and the most is 100000"),
    ]:
        assert weir.rows(fits) == []
        with pytest.raises(Rejected, match=cause):
            weir.query(too_much)

    doubling = "DEFINE a='${a}${a}';" * 60
    with pytest.raises(Rejected, match="longer than 4 MiB"):
        weir.execute(f"DEFINE a='x'; {doubling}")


@embedded_only
def test_the_push_queries_follow_the_memory_limit(new_weir):
    weir = started(new_weir, LEAST_MEMORY)
    push = "SELECT * FROM events EMIT CHANGES;"
    body = json.dumps({"sql": push})
    head = f"POST /query-stream HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}"
    with ExitStack() as clients:
        for _ in range(256):
            client = socket.create_connection(("127.0.0.1", weir.port), TIMEOUT_SECONDS)
            clients.enter_context(client).sendall(f"{head}\r\n\r\n{body}".encode())
            assert client.recv(100).startswith(b"HTTP/1.1 200")
        with pytest.raises(Rejected, match="allows 256 push queries"):
            weir.query(push)


@embedded_only
def test_a_request_s_size_follows_the_memory_limit(new_weir):
    weir = started(new_weir, LEAST_MEMORY)
    with socket.create_connection(("127.0.0.1", weir.port), TIMEOUT_SECONDS) as client:
        client.sendall(b"POST /ksql HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 5000000\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 413")
    select = "SELECT * FROM events WHERE n IN ({}1);".format
    assert weir.rows(select("1," * 10_000)) == []
    with pytest.raises(Rejected, match="more than 32768 words"):
        weir.query(select("1," * 20_000))
    with pytest.raises(Rejected, match="at most 20000 names and values"):
        weir.call("POST", "/ksql", {"ksql": "SHOW STREAMS;", "unused": [{}] * 20_000})


@embedded_only
def test_a_limit_that_is_no_size_is_refused(new_weir):
    with pytest.raises(ServerFault, match=r"weir\.memory\.limit takes a size from 64MB up"):
        new_weir({"weir.memory.limit": "512"}).start()


def test_a_second_server_on_the_same_folder_is_refused(new_weir, tmp_path):
    first, same_data = new_weir(), new_weir()
    first.start()
    same_data.data = first.data
    with pytest.raises(ServerFault, match=f"another server is using .* in {first.data}"):
        same_data.start()

    shared = {"ksql.streams.state.dir": tmp_path / "shared"}
    new_weir(shared).start()
    with pytest.raises(ServerFault, match=f"another server is using the state in {tmp_path}"):
        new_weir(shared).start()


def test_both_brokers_refuse_the_same_topic_names(weir):
    weir.create_topic(weir.topic("a.b"), 1)
    for name in (weir.topic("a b"), weir.topic("caf\u00e9"), "x" * 250, weir.topic("a_b")):
        with pytest.raises(Rejected, match="topic"):
            weir.create_topic(name, 1)
