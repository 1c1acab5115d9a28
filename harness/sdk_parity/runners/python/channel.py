"""The runner's connection to the harness."""

import json
import os
import socket
import threading
from collections.abc import Iterator
from typing import Any

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Channel:
    def __init__(self) -> None:
        self._socket = socket.socket()
        self._socket.connect(("127.0.0.1", int(os.environ["PARITY_CHANNEL_PORT"])))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lock = threading.Lock()

    def send(self, message: dict[str, Any]) -> None:
        line = _encode(message).encode() + b"\n"
        with self._lock:
            self._socket.sendall(line)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (json.loads(line.decode()) for line in self._socket.makefile("rb", 65536))
