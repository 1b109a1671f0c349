"""A proxy on loopback between one server and the broker, which can cut and delay connections."""

import socket
import struct
import threading
import time
from contextlib import suppress
from enum import IntEnum

HOST = "127.0.0.1"


class Api(IntEnum):
    """The requests of a transaction, by their numbers in Kafka's protocol."""

    Produce = 0
    AddPartitionsToTxn = 24
    AddOffsetsToTxn = 25
    EndTxn = 26
    TxnOffsetCommit = 28


class Proxy:
    """Passes on whole requests and answers, with its own address in place of the broker's.

    A cut that `is_silent` holds everything back, as a lost route does. Any other resets the
    connections, and refuses new ones.
    """

    def __init__(self, broker_port: int) -> None:
        self.delay_seconds = 0.0
        self._broker_port = broker_port
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._lock = threading.Lock()
        self._sockets: set[socket.socket] = set()
        self._is_refusing = False
        self._is_open = threading.Event()
        self._is_open.set()
        self._trap: tuple[Api, float] | None = None
        self.has_sprung = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, is_silent: bool) -> None:
        if is_silent:
            self._is_open.clear()
            return
        with self._lock:
            self._is_refusing = True
            for each in self._sockets:
                _hang_up(each)

    def lose_answer(self, api: Api, late_seconds: float) -> None:
        """Hang up on the next such request, and still hand it to the broker so much later."""
        self.has_sprung.clear()
        self._trap = api, late_seconds

    def heal(self) -> None:
        self.delay_seconds = 0
        self._is_refusing = False
        self._is_open.set()

    def close(self) -> None:
        self.cut(is_silent=False)
        self._is_open.set()
        _hang_up(self._listener)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with (
            client,
            suppress(OSError),
            socket.create_connection((HOST, self._broker_port)) as broker,
        ):
            with self._lock:
                if self._is_refusing:
                    return
                self._sockets |= {client, broker}
            answers = threading.Thread(target=self._pass, args=(broker, client, False), daemon=True)
            answers.start()
            self._pass(client, broker, True)
            answers.join()
            with self._lock:
                self._sockets -= {client, broker}

    def _pass(self, source: socket.socket, target: socket.socket, are_requests: bool) -> None:
        theirs, ours = (
            HOST.encode() + struct.pack(">i", p) for p in (self._broker_port, self.port)
        )
        with suppress(OSError), source.makefile("rb") as stream:
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while len(size := stream.read(4)) == 4:
                frame = size + stream.read(int.from_bytes(size))
                self._is_open.wait()
                if self.delay_seconds:
                    time.sleep(self.delay_seconds)
                if are_requests and (late_seconds := self._spring(frame)) is not None:
                    _hang_up(source)
                    self._deliver_alone(frame, late_seconds)
                    break
                target.sendall(frame if are_requests else frame.replace(theirs, ours))
        _hang_up(source)
        _hang_up(target)

    def _spring(self, request: bytes) -> float | None:
        with self._lock:
            if self._trap is None or self._trap[0] != int.from_bytes(request[4:6]):
                return None
            late_seconds, self._trap = self._trap[1], None
            return late_seconds

    def _deliver_alone(self, request: bytes, late_seconds: float) -> None:
        time.sleep(late_seconds)
        try:
            with socket.create_connection((HOST, self._broker_port), timeout=30) as broker:
                broker.sendall(request)
                broker.recv(1)
        finally:
            self.has_sprung.set()


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
