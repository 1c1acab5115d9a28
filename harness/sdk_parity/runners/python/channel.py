"""The runner's connection to the harness."""

import json
import os
import socket
from _thread import allocate_lock
from collections import deque
from collections.abc import Iterator
from select import select

from .run import Message, Run

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_socket = socket.socket()
_sending = allocate_lock()
_lines: deque[bytes] = deque()
_unfinished: list[bytes] = []


def connect() -> None:
    _socket.connect(("127.0.0.1", int(os.environ["PARITY_CHANNEL_PORT"])))
    _socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def send(message: Message) -> None:
    line = _encode(message).encode() + b"\n"
    with _sending:
        _socket.sendall(line)


def _receive() -> None:
    data = _socket.recv(65536)
    if not data:
        os._exit(0)  # The SDK's threads must not outlive the harness.
    *ends, rest = data.split(b"\n")
    for end in ends:
        _lines.append(b"".join([*_unfinished, end]))
        _unfinished.clear()
    _unfinished.append(rest)


def orders() -> Iterator[Message]:
    while True:
        while not _lines:
            _receive()
        message = json.loads(_lines.popleft().decode())
        if message["type"] != "silent":  # That was meant for a case that has ended.
            yield message


def note_silences() -> None:
    """Nothing else comes during a case that stalls."""
    while select([_socket], [], [], 0)[0]:
        _receive()
    while _lines and (message := json.loads(_lines[0]))["type"] == "silent":
        _lines.popleft()
        if (request := Run.active.connections.get(message["port"])) and not request.is_closing:
            request.silent_until = Run.now_ms + message.get("ms", float("inf"))
