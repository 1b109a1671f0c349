"""Requests that are too large, too slow or too many, on each protocol."""

import select
from contextlib import ExitStack

import pytest
from h2.events import ConnectionTerminated, ResponseReceived, StreamReset

from harness import wait_for
from wire import connect, http2_events, read_until, start_http2, websocket_handshake

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

PETS = "CREATE STREAM pets (name STRING) WITH (KAFKA_TOPIC='pets', FORMAT='JSON', PARTITIONS=1);"
PUSH = websocket_handshake("SELECT * FROM pets EMIT CHANGES;")
INFO = b"GET /info HTTP/1.1\r\n\r\n"


def post(length, path="/ksql"):
    return f"POST {path} HTTP/1.1\r\nContent-Length: {length}\r\n\r\n".encode()


def closing(code):
    return b"\x88\x02" + code.to_bytes(2)


def first(kind, events):
    return next(event for event in events if isinstance(event, kind))


def status_in(events):
    return int(dict(first(ResponseReceived, events).headers)[b":status"])


@pytest.fixture
def opened():
    """Opens a connection and sends on it. All are closed at the end."""
    with ExitStack() as connections:

        def open_one(weir, data=b""):
            connection = connections.enter_context(connect(weir.port))
            connection.sendall(data)
            return connection

        yield open_one


def test_a_large_request_is_refused_before_it_is_sent(new_weir, opened):
    weir = new_weir({"weir.http.max.request.bytes": 1000})
    weir.start()
    weir.execute(PETS)
    reply = read_until(opened(weir, post(1001)))
    assert reply.startswith(b"HTTP/1.1 413 ")
    assert b"limit of 1000 bytes" in reply
    announced = start_http2("/ksql", ("content-length", "1001"))
    unannounced = start_http2("/ksql")
    unannounced.send_data(1, b" " * 1001)
    for session in (announced, unannounced):
        assert status_in(http2_events(opened(weir), session)) == 413
    socket = opened(weir, PUSH)
    read_until(socket, b"NAME")
    socket.sendall(b"\x81\xfe" + (1001).to_bytes(2) + b"mask")
    assert read_until(socket).endswith(closing(1009))


def test_large_bodies_share_a_budget(new_weir, opened):
    limit = 100_000
    weir = new_weir({"weir.http.max.request.bytes": limit, "weir.http.max.buffered.bytes": limit})
    weir.start()
    both = [opened(weir, post(limit, "/sync") + b" " * (limit - 1)) for _ in range(2)]
    [refused] = wait_for(lambda: select.select(both, [], [], 0)[0], "a refusal")
    assert read_until(refused).startswith(b"HTTP/1.1 503 ")
    weir.execute("SHOW TYPES;")
    both.remove(refused)
    both[0].sendall(b" ")
    assert read_until(both[0], b"{}").startswith(b"HTTP/1.1 200 ")
    again = opened(weir, post(limit, "/sync") + b" " * limit)
    assert read_until(again, b"}").startswith(b"HTTP/1.1 200 ")


def test_connections_over_the_limit_are_told_so(new_weir, opened):
    weir = new_weir({"weir.http.max.connections": 3})
    weir.start()

    def served():
        connection = opened(weir, INFO)
        if read_until(connection, b"}").startswith(b"HTTP/1.1 200 "):
            return connection
        connection.close()
        return None

    held = [wait_for(served, "a connection") for _ in range(3)]
    for request in (INFO, PUSH):
        reply = read_until(opened(weir, request))
        assert reply.startswith(b"HTTP/1.1 503 ")
        assert b"limit of 3 connections" in reply
    assert status_in(http2_events(opened(weir), start_http2("/ksql"))) == 503
    held[0].close()
    wait_for(served, "the place to be free")


def test_slow_requests_end_and_streams_go_on(new_weir, opened):
    weir = new_weir()
    weir.start()
    weir.execute(PETS)
    weir.settings |= {"weir.http.header.timeout.ms": 1000, "weir.http.body.timeout.ms": 1000}
    weir.restart()
    inserts = opened(weir, post(1000, "/inserts-stream") + b'{"target": "pets"}\n')
    quiet_socket, slow_socket = opened(weir, PUSH), opened(weir, PUSH)
    for socket in (quiet_socket, slow_socket):
        read_until(socket, b"NAME")
    slow_socket.sendall(b"\x81\x85mask12")
    silent = opened(weir)
    slow_head = opened(weir, b"GET /info HTTP/1.1\r\nA: ")
    slow_body = opened(weir, post(100_000))
    slow_stream = start_http2("/ksql")
    slow_stream_socket = opened(weir, slow_stream.data_to_send())
    half_head = start_http2("/ksql", ("a", "b"))
    half_head_socket = opened(weir, half_head.data_to_send()[:-1])

    def trickle():
        for connection in (slow_head, slow_body):
            connection.sendall(b" ")
        return len(select.select([slow_head, slow_body], [], [], 0)[0]) == 2

    wait_for(trickle, "the refusals")
    for connection, part in ((slow_head, b"headers"), (slow_body, b"body")):
        reply = read_until(connection)
        assert reply.startswith(b"HTTP/1.1 408 ")
        assert part + b" did not arrive within 1000 ms" in reply
    assert read_until(silent) == b""
    events = http2_events(slow_stream_socket, slow_stream)
    assert status_in(events) == 408
    assert first(StreamReset, events)
    assert first(ConnectionTerminated, half_head.receive_data(read_until(half_head_socket)))
    assert read_until(slow_socket).endswith(closing(1008))

    inserts.sendall(b'{"name": "rex"}\n')
    assert b"rex" in read_until(quiet_socket, b"rex")


def test_an_idle_connection_is_closed(new_weir, opened):
    weir = new_weir({"ksql.idle.connection.timeout.seconds": 1})
    weir.start()
    session = start_http2("/sync")
    session.end_stream(1)
    first_version, second_version = opened(weir, INFO), opened(weir)
    assert status_in(list(http2_events(second_version, session))) == 200
    assert read_until(first_version).startswith(b"HTTP/1.1 200 ")
