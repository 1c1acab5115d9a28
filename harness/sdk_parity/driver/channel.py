"""The loopback connection that carries a runner's JSON lines, apart from anything that the SDK prints."""

import selectors
import socket
import threading
from collections.abc import Callable

from ..model import limits


class Listener:
    """A loopback port whose connections go to a callback."""

    def __init__(
        self, selector: selectors.BaseSelector, accept: Callable[[socket.socket, int], None]
    ) -> None:
        self._selector = selector
        self._accept = accept
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        selector.register(self._socket, selectors.EVENT_READ, self.poll)

    def poll(self) -> bool:
        """Takes one connection. False if none is waiting."""
        try:
            connection, (_, port) = self._socket.accept()
            connection.setblocking(True)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:
            return False
        self._accept(connection, port)
        return True

    def drain(self) -> None:
        while self.poll():
            pass

    def close(self) -> None:
        self._selector.unregister(self._socket)
        self._socket.close()


class Channel:
    def __init__(
        self, selector: selectors.BaseSelector, connection: socket.socket, ready: Callable[[], None]
    ) -> None:
        self._selector = selector
        self._socket = connection
        self._partial = bytearray()
        self._outbox = bytearray()
        self._sending = threading.Lock()  # The server's threads send too.
        self.ended = False
        connection.setblocking(False)
        selector.register(connection, selectors.EVENT_READ, ready)

    @property
    def overlong(self) -> bool:
        return len(self._partial) > limits.MESSAGE_BYTES

    @property
    def backlog(self) -> int:
        return len(self._outbox)

    def put(self, line: bytes) -> None:
        with self._sending:
            self._outbox += line

    def flush(self) -> bool:
        """True if bytes are left over."""
        if not self._outbox:
            return False
        with self._sending:
            try:
                del self._outbox[: self._socket.send(self._outbox)]
            except BlockingIOError:
                pass
            except OSError:
                self._outbox.clear()  # The runner has gone. Reading tells how far it got.
            return bool(self._outbox)

    def lines(self) -> list[bytearray]:
        """The whole lines that have arrived."""
        lines: list[bytearray] = []
        for _ in range(64):
            try:
                data = self._socket.recv(262144)
            except BlockingIOError:
                break
            except OSError:
                data = b""
            if not data:
                self.ended = True
                break
            self._partial += data
            if b"\n" in data:
                *whole, self._partial = self._partial.split(b"\n")
                lines += whole
        return lines

    def close(self) -> None:
        self._selector.unregister(self._socket)
        self._socket.close()
