"""Clients that send exactly what a test gives them."""

import socket
from collections.abc import Iterator
from urllib.parse import quote

from h2.connection import H2Connection
from h2.events import Event

from harness import TIMEOUT_SECONDS


def connect(port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS)


def read_until(connection: socket.socket, wanted: bytes | None = None) -> bytes:
    """Until what has come holds `wanted`, or the connection ends."""
    data = b""
    while (wanted is None or wanted not in data) and (more := connection.recv(65536)):
        data += more
    return data


def websocket_handshake(sql: str, *headers: str) -> bytes:
    request = quote(f'{{"ksql": "{sql}"}}')
    lines = [
        f"GET /ws/query?request={request} HTTP/1.1",
        "Host: localhost",
        "Upgrade: websocket",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==",
        *headers,
    ]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()


def start_http2(path: str, *headers: tuple[str, str]) -> H2Connection:
    """A session with the head of a POST on stream 1, not sent yet."""
    session = H2Connection()
    session.initiate_connection()
    head = [(":method", "POST"), (":scheme", "http"), (":authority", "localhost"), (":path", path)]
    session.send_headers(1, [*head, *headers])
    return session


def http2_events(connection: socket.socket, session: H2Connection) -> Iterator[Event]:
    connection.sendall(session.data_to_send())
    while data := connection.recv(65536):
        yield from session.receive_data(data)
