"""Sends every connection to the harness's loopback server, whatever its host, and reads in virtual time."""

import _socket
import asyncio
import errno
import functools
import ipaddress
import os
import socket
import ssl
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from select import select
from typing import Any

from . import channel, turns
from .patching import patch_builtin
from .run import NoRequests, Request, Run

# The first of these packages that is on the stack made the connection. anyio connects for httpx in a task.
_LIBRARIES = (
    ("httpx", {"httpx", "httpcore", "httpcore2", "httpx_aiohttp", "anyio", "trio"}),
    ("niquests", {"niquests"}),
    ("requests", {"requests"}),
    ("httplib2", {"httplib2"}),
    ("aiohttp", {"aiohttp", "aiohappyeyeballs"}),
    ("urllib3", {"urllib3", "urllib3_future"}),
    ("urllib", {"http"}),
)
_LOOPS = {"anyio", "trio"}
_SERVER = ("127.0.0.1", int(os.environ["PARITY_REDIRECT_PORT"]))
_FIRST_ADDRESS = ipaddress.IPv4Address("127.1.0.1")

_connect, _sendmsg = _socket.socket.connect, getattr(_socket.socket, "sendmsg", None)
_pairing = threading.local()
_addresses = {"": "127.0.0.1", "localhost": "127.0.0.1"}
_hosts: dict[str, str] = {}


def _library(packages: set[str]) -> str:
    for candidates in (packages - _LOOPS, packages):
        for name, own in _LIBRARIES:
            if own & candidates:
                return name
    return "socket"


def _address_of(host: str | bytes | None) -> str:
    """Nothing is looked up. Each name gets an address of its own, by which `connect` knows it again."""
    name = host.decode() if isinstance(host, bytes) else host or ""
    if name.count(".") == 3 and name.replace(".", "").isdigit():
        return name
    if name not in _addresses:
        _addresses[name] = str(_FIRST_ADDRESS + len(_hosts))
        _hosts[_addresses[name]] = name
    return _addresses[name]


def _getaddrinfo(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> Any:
    number = int(port) if isinstance(port, int) or (port and port.isdigit()) else 0
    kind = socket.SocketKind(type or socket.SOCK_STREAM)
    return [(socket.AF_INET, kind, proto, "", (_address_of(host), number))]


async def _loop_getaddrinfo(loop: Any, host: Any, port: Any, **options: int) -> Any:
    """asyncio would start a pool of threads for it."""
    return _getaddrinfo(host, port, **options)


def _refuse(*_: Any) -> Any:
    raise OSError(errno.ENETUNREACH, "parity: only TCP is served, and nothing leaves the machine")


def _redirect(stream: socket.socket) -> int:
    """Gives the local port."""
    if stream.family == socket.AF_INET:
        _without_time_out(_connect, stream, _SERVER)
        return int(stream.getsockname()[1])
    timeout = stream.gettimeout()
    with socket.socket() as substitute:
        _without_time_out(_connect, substitute, _SERVER)
        port: int = substitute.getsockname()[1]
        if sys.platform == "win32":  # A socket is no file descriptor there, so it cannot keep its number.
            socket.close(stream.detach())
            socket.SocketType.__init__(stream, fileno=substitute.detach())
        else:
            os.dup2(substitute.fileno(), stream.fileno(), inheritable=False)
    stream.settimeout(timeout)
    return port


def _without_time_out(method: Callable[..., Any], stream: socket.socket, *args: Any, **options: Any) -> Any:
    timeout = stream.gettimeout()
    stream.settimeout(None)
    try:
        return method(stream, *args, **options)
    finally:
        if stream.fileno() != -1:
            stream.settimeout(timeout)


def _connect_to_server(stream: socket.socket, address: Any) -> None:
    if getattr(_pairing, "active", False):
        _connect(stream, address)
        return
    if stream.type != socket.SOCK_STREAM:
        _refuse()
    NoRequests.check()
    run, port = Run.active, _redirect(stream)
    host, to_port = address[:2] if isinstance(address, tuple) else ("", 0)
    host = host.decode() if isinstance(host, bytes) else host
    frames = traceback.walk_stack(sys._getframe())
    packages = {frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in frames}
    run.script = []
    request = run.connections[port] = run.add_request({"port": port}, _hosts.get(host, host))
    channel.send(
        {
            "type": "connection",
            "id": run.number,
            "port": port,
            "host": request.host,
            "to_port": to_port,
            "library": _library(packages),
            "paced": run.paced and bool(packages & {"aiohttp", "aiohappyeyeballs"}) and _report_reads(),
            "mocked": sum("mocked" in each.report for each in run.requests),
            "at_ms": run.elapsed_ms,
        }
    )
    if stream.gettimeout() == 0 and stream.family == socket.AF_INET:
        raise BlockingIOError(errno.EINPROGRESS, os.strerror(errno.EINPROGRESS))  # As any real host would.


def _connect_ex(stream: socket.socket, address: Any) -> int:
    try:
        _connect_to_server(stream, address)
    except OSError as error:
        return error.errno or errno.ECONNREFUSED
    return 0


@functools.cache
def _report_reads() -> bool:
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


def _request_on(stream: socket.socket) -> Request | None:
    try:
        address = stream.getsockname() if Run.active.connections else None
    except OSError:
        return None
    return Run.active.connections.get(address[1]) if isinstance(address, tuple) else None


def _has_data(stream: socket.socket) -> bool:
    if stream.fileno() == -1 or (isinstance(stream, ssl.SSLSocket) and stream.pending()):
        return True
    return bool(select([stream], [], [], 0)[0])


def _reading_in_turn(read: Callable[..., Any], *, decrypts: bool = False) -> Callable[..., Any]:
    def read_in_turn(stream: socket.socket, *args: Any, **options: Any) -> Any:
        if (request := _request_on(stream)) is None:
            return read(stream, *args, **options)
        timeout = stream.gettimeout()
        if timeout != 0 and not turns.wait(lambda: _has_data(stream), timeout, [request]):
            raise TimeoutError("The read operation timed out" if decrypts else "timed out")
        data = read(stream, *args, **options)
        if decrypts or not request.is_secured:
            request.note_reply()
        return data

    return read_in_turn


def _patient(method: Callable[..., Any]) -> Callable[..., Any]:
    """The server is never silent in a handshake or an upload, so no time-out may fire in real time."""

    def patient(stream: socket.socket, *args: Any, **options: Any) -> Any:
        if stream.gettimeout():
            return _without_time_out(method, stream, *args, **options)
        return method(stream, *args, **options)

    return patient


def _use_selector_loops() -> None:
    """Windows's default event loop connects without `socket.connect`, out of sight."""
    socketpair = socket.socketpair

    def local_socketpair(*args: Any, **kwargs: Any) -> Any:
        _pairing.active = True  # Windows makes a pair by connecting.
        try:
            return socketpair(*args, **kwargs)
        finally:
            _pairing.active = False

    if sys.platform == "win32":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())
        asyncio.IocpProactor.connect = _refuse  # type: ignore[method-assign, assignment]
        socket.socketpair = local_socketpair


def install() -> None:
    """Patches the class and the functions in C, on which gevent builds its own sockets too."""
    plain: Any = _socket.socket
    methods = {name: _reading_in_turn(getattr(plain, name)) for name in ("recv", "recv_into")}
    methods |= {"connect": _connect_to_server, "connect_ex": _connect_ex, "sendto": _refuse}
    methods |= {name: _patient(getattr(plain, name)) for name in ("send", "sendall")}
    if _sendmsg is not None:
        methods["sendmsg"] = lambda stream, *args: _refuse() if len(args) > 3 else _sendmsg(stream, *args)
    patch_builtin(plain, **methods)
    secure: Any = ssl.SSLSocket
    secure.read = _reading_in_turn(secure.read, decrypts=True)
    secure.do_handshake, secure.send = _patient(secure.do_handshake), _patient(secure.send)
    for module in (socket, _socket):
        vars(module).update(
            getaddrinfo=_getaddrinfo,
            gethostbyname=_address_of,
            gethostbyname_ex=lambda host: (host, [], [_address_of(host)]),
            gethostbyaddr=lambda host: ("localhost", [], ["127.0.0.1"]),
        )
    asyncio.BaseEventLoop.getaddrinfo = _loop_getaddrinfo  # type: ignore[method-assign, assignment]
    _use_selector_loops()
    # These loops connect in C, out of sight. Without them, libraries fall back on asyncio's own.
    sys.modules.update(dict.fromkeys(("uvloop", "winloop")))  # type: ignore[arg-type]
