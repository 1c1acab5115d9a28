"""Serves one connection: reads its request, whatever its origin, and plays the reply."""

import contextlib
import math
import socket
import struct
import sys
import time
from typing import Literal

import h11

from ..model import limits, urls
from ..model.case import Reply
from ..model.observation import Problem, Request
from .authority import Authority
from .exchange import Caller, Exchange
from .protocol import silent_message
from .replies import reason, reply_headers

_TLS_HANDSHAKE = b"\x16"
_LOOK_SECONDS = 0.02
_NO_LINGER = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)


class Connection:
    def __init__(
        self, stream: socket.socket, caller: Caller, exchange: Exchange, authority: Authority
    ) -> None:
        self._stream = stream
        self._caller = caller
        self._exchange = exchange
        self._authority = authority
        self._scheme = "http"
        self._sent = 0

    def serve(self) -> None:
        try:
            request = self._read()
            if request is not None:
                self._play(self._exchange.answer(self._caller, request), request.method)
        except (h11.RemoteProtocolError, ValueError) as error:
            self._exchange.fail(
                Problem("garbled", f"sent something that is not a whole HTTP/1.1 request: {error}")
            )
        except OSError:
            pass  # The SDK hung up, as it may at any time.
        finally:
            self._exchange.heard(self._caller)
            self._stream.close()

    def _secure(self, host: str) -> None:
        import ssl

        try:
            self._stream = self._authority.context(host).wrap_socket(self._stream, server_side=True)
        except ssl.SSLError as error:
            if not isinstance(error, ssl.SSLEOFError):
                self._exchange.fail(Problem("garbled", f"its TLS handshake failed: {error.reason}"))
            raise OSError from None
        self._scheme = "https"

    def _read(self, host: str = "") -> Request | None:
        if self._stream.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
            self._secure(host or self._caller.host)
        parser = h11.Connection(h11.SERVER, max_incomplete_event_size=limits.MIB)
        head, body = None, bytearray()
        while not isinstance(event := parser.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                if parser.they_are_waiting_for_100_continue:
                    self._send(parser.send(h11.InformationalResponse(status_code=100, headers=[])))
                parser.receive_data(self._stream.recv(262144))
            elif isinstance(event, h11.Request):
                head = event
            elif isinstance(event, h11.Data):
                body += event.data
                if len(body) > limits.BODY_BYTES:
                    limit = limits.BODY_BYTES // limits.MIB
                    self._exchange.fail(Problem("limit", f"sent a body larger than the limit of {limit} MiB"))
                    return None
            else:
                return None
        assert head is not None
        target = head.target.decode("ascii")
        if head.method == b"CONNECT" and self._scheme == "http" and not host:
            self._send(b"HTTP/1.1 200 OK\r\n\r\n")
            return self._read(target.rpartition(":")[0].strip("[]"))
        headers = [(name.decode("ascii"), value.decode("latin-1")) for name, value in head.headers]
        is_absolute = target.startswith(("http://", "https://"))
        if is_absolute:
            origin, target = urls.split_url(target)
        else:
            origin = urls.origin(self._scheme, dict(headers).get("host", self._caller.host))
        library = self._caller.library
        if library == "other" and ("accept-language", "*") in headers:
            library = "fetch"  # From a worker thread, which cannot say so.
        method, proxy = head.method.decode("ascii"), self._proxy(asked=is_absolute or bool(host))
        return Request(method, origin, target or "/", headers, bytes(body), library, proxy=proxy)

    def _proxy(self, *, asked: bool) -> str | Literal[False] | None:
        """The proxy that the SDK took this server for. On the proxy port, that was the runner's doing."""
        if self._caller.port is None:
            return None
        return f"{self._caller.host}:{self._caller.to_port}" if asked else False

    def _send(self, data: bytes) -> None:
        self._stream.sendall(data)
        self._sent += len(data)

    def _play(self, reply: Reply, method: str) -> None:
        if reply.delay_ms:
            self._hold(reply.delay_ms)
        if reply.fault == "reset":
            self._stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
            return
        if reply.fault != "hang" or reply.chunks is not None:
            self._write(reply, method)
        if reply.fault == "hang":
            self._hold(None)
        with contextlib.suppress(OSError):
            self._stream.shutdown(socket.SHUT_WR)

    def _hold(self, ms: float | None) -> None:
        """Says nothing for that long or for ever, unless the case is over or the SDK hangs up.

        A client that ends a TLS session waits for our end to close too, and virtual time would wait with it.
        """
        caller = self._caller
        deadline = math.inf if ms is None or caller.channel else time.monotonic() + ms / 1000
        if caller.channel is not None and caller.port is not None:
            caller.channel.put(silent_message(caller.port, ms))
            caller.channel.flush()
        while (left := deadline - time.monotonic()) > 0:
            if self._exchange.pause(caller, min(left, _LOOK_SECONDS)):
                caller.elapsed = False
                return
            if self._scheme == "https" and self._has_hung_up():
                raise ConnectionAbortedError

    def _has_hung_up(self) -> bool:
        self._stream.settimeout(0.001)
        try:
            return not self._stream.recv(4096)
        except TimeoutError:
            return False
        finally:
            self._stream.settimeout(None)

    def _write(self, reply: Reply, method: str) -> None:
        # Written by hand, not by h11: a contract may ask for a reply that breaks the rules.
        headers = reply_headers(reply, self._exchange.wall_ms(self._caller) + reply.delay_ms)
        lines = [f"HTTP/1.1 {reply.status} {reason(reply.status)}", *(f"{name}: {v}" for name, v in headers)]
        head = "\r\n".join([*lines, "", ""]).encode(errors="replace")
        chunked = any(name.lower() == "transfer-encoding" for name, _ in headers)
        if method == "HEAD" or (reply.chunks is None and not chunked):
            self._send(head if method == "HEAD" else head + reply.body)
            return
        self._send(head)
        for chunk in filter(None, reply.chunks or [reply.body]):
            self._exchange.wait_until_read(self._caller, self._sent)
            self._send(b"%x\r\n%s\r\n" % (len(chunk), chunk) if chunked else chunk)
        self._exchange.wait_until_read(self._caller, self._sent)
        if chunked and reply.fault is None:
            self._send(b"0\r\n\r\n")
