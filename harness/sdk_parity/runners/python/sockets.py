"""Sends every connection to the harness's loopback server, whatever its host."""

import asyncio
import errno
import functools
import os
import socket
import sys
import threading
import warnings
from types import FrameType
from typing import Any

from .channel import Channel
from .run import current

# The first of these packages that is on the stack made the connection. anyio connects for httpx in a task.
_LIBRARIES = (
    ("httpx", {"httpcore", "httpcore2", "anyio"}),
    ("requests", {"requests"}),
    ("aiohttp", {"aiohttp", "aiohappyeyeballs"}),
    ("urllib3", {"urllib3"}),
    ("urllib", {"http"}),
)

_connect = socket.socket.connect
_pairing = threading.local()


def _library(frame: FrameType | None) -> str:
    packages = set()
    while frame is not None:
        packages.add(frame.f_globals.get("__name__", "").partition(".")[0])
        frame = frame.f_back
    return next((name for name, own in _LIBRARIES if own & packages), "socket")


def _getaddrinfo(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> Any:
    """Nothing is looked up. An IPv4 address stays: a certificate for it has no other name to go by."""
    name = host.decode() if isinstance(host, bytes) else host or ""
    address = name if name.count(".") == 3 and name.replace(".", "").isdigit() else "127.0.0.1"
    number = int(port) if isinstance(port, int) or (port and port.isdigit()) else 0
    return [(socket.AF_INET, socket.SocketKind(type or socket.SOCK_STREAM), proto, "", (address, number))]


async def _loop_getaddrinfo(loop: Any, host: Any, port: Any, **options: int) -> Any:
    """asyncio asks a pool of threads, which would let concurrent requests connect in any order."""
    return _getaddrinfo(host, port, **options)


def _refuse(*_: Any) -> Any:
    raise OSError(errno.ENETUNREACH, "parity: only TCP is served, and nothing leaves the machine")


def _take_over(stream: socket.socket, substitute: socket.socket) -> None:
    """Puts the substitute's connection behind the socket object that the SDK holds."""
    if sys.platform == "win32":  # A socket is no file descriptor there, so it cannot keep its number.
        socket.close(stream.detach())
        socket.SocketType.__init__(stream, fileno=substitute.detach())
    else:
        os.dup2(substitute.fileno(), stream.fileno(), inheritable=False)


@functools.cache
def _report_reads(channel: Channel) -> bool:
    """aiohttp joins chunks that arrive together, so the server holds each back until the last was read."""
    handler: Any = getattr(sys.modules.get("aiohttp.client_proto"), "ResponseHandler", None)
    if handler is None:
        return False
    receive = handler.data_received

    def data_received(protocol: Any, data: bytes) -> None:
        transport = protocol.transport
        protocol._parity_read = total = getattr(protocol, "_parity_read", 0) + len(data)
        receive(protocol, data)
        if transport is not None and (address := transport.get_extra_info("sockname")):
            # Two turns later, the task that these bytes woke has had its turn.
            soon = asyncio.get_running_loop().call_soon
            soon(soon, channel.send, {"type": "read", "port": address[1], "bytes": total})

    handler.data_received = data_received
    return True


def _use_selector_loops() -> None:
    """Windows's default event loop connects without `socket.connect`, out of sight."""
    if sys.platform == "win32":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())
        asyncio.IocpProactor.connect = _refuse  # type: ignore[method-assign, assignment]


def install(channel: Channel) -> None:
    server = ("127.0.0.1", int(os.environ["PARITY_REDIRECT_PORT"]))
    socketpair = socket.socketpair

    def connect(stream: socket.socket, address: Any) -> None:
        if getattr(_pairing, "active", False):
            return _connect(stream, address)
        if stream.type != socket.SOCK_STREAM:
            _refuse()
        timeout = stream.gettimeout()
        if stream.family == socket.AF_INET:
            # Loopback answers at once, so a non-blocking caller is simply done early.
            stream.settimeout(None)
            _connect(stream, server)
            port = stream.getsockname()[1]
        else:
            with socket.socket() as substitute:
                _connect(substitute, server)
                port = substitute.getsockname()[1]
                _take_over(stream, substitute)
        stream.settimeout(timeout)
        run = current()
        run.script = []
        run.mark_request()
        library = _library(sys._getframe())
        paced = run.paced and library == "aiohttp" and _report_reads(channel)
        channel.send(
            {
                "type": "connection",
                "id": run.number,
                "port": port,
                "host": address[0] if isinstance(address, tuple) else "",
                "library": library,
                "paced": paced,
                "mocked": len(run.mocked),
                "skipped_ms": run.skipped * 1000,
            }
        )
        return None

    def connect_ex(stream: socket.socket, address: Any) -> int:
        try:
            connect(stream, address)
        except OSError as error:
            return error.errno or errno.ECONNREFUSED
        return 0

    def local_socketpair(*args: Any, **kwargs: Any) -> Any:
        _pairing.active = True  # Windows makes a pair by connecting.
        try:
            return socketpair(*args, **kwargs)
        finally:
            _pairing.active = False

    sendmsg = getattr(socket.socket, "sendmsg", _refuse)
    for owner, name, replacement in (
        (socket.socket, "connect", connect),
        (socket.socket, "connect_ex", connect_ex),
        (socket.socket, "sendto", _refuse),
        (
            socket.socket,
            "sendmsg",
            lambda stream, *args: _refuse() if len(args) > 3 else sendmsg(stream, *args),
        ),
        (socket, "socketpair", local_socketpair),
        (socket, "getaddrinfo", _getaddrinfo),
        (asyncio.BaseEventLoop, "getaddrinfo", _loop_getaddrinfo),
        (socket, "gethostbyname", lambda host: "127.0.0.1"),
        (socket, "gethostbyname_ex", lambda host: (host, [], ["127.0.0.1"])),
        (socket, "gethostbyaddr", lambda host: ("localhost", [], ["127.0.0.1"])),
    ):
        if hasattr(owner, name):
            setattr(owner, name, replacement)
    _use_selector_loops()
    # These loops connect in C, out of sight. Without them, libraries fall back on asyncio's own.
    sys.modules.update(dict.fromkeys(("uvloop", "winloop")))  # type: ignore[arg-type]
