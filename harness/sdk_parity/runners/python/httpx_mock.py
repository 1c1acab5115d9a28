"""The fast path for httpx: respx answers plain requests in place of the transport."""

import binascii
import errno
import functools
import os
import re
import weakref
from typing import Any, ClassVar

import httpx
from respx.mocks import AbstractRequestMocker
from respx.models import PassThrough

from . import httpx_costs, loops, tls, turns
from .run import Message, NoRequests, Request, Run

_TOKEN = re.compile(rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_VALUE = re.compile(rb"(?:[!-~](?:[ -~]*[!-~])?)?")
_FRAMING = (b"host", b"content-length", b"transfer-encoding", b"expect", b"upgrade")
_HASTY = 0.01
"""A time-out of so few seconds races with any real reply."""
_contexts: "weakref.WeakKeyDictionary[httpx.Request, Any]" = weakref.WeakKeyDictionary()


def _plain_request(request: httpx.Request) -> dict[str, Any] | None:
    """The request, if the real transport would send it as it stands. If not, that shows what it does."""
    url, host = request.url, request.url.netloc
    if type(request.stream) is not httpx.ByteStream or url.scheme not in ("http", "https"):
        return None
    if "target" in request.extensions or "trace" in request.extensions:
        return None
    if any(
        seconds is not None and seconds <= _HASTY
        for seconds in request.extensions.get("timeout", {}).values()
    ):
        return None
    body = b"".join(request.stream)
    headers = _plain_head(request.method, host, tuple(request.headers.raw), len(body))
    if headers is None:
        return None
    return {
        "method": request.method,
        "url": f"{url.scheme}://{host.decode()}{url.raw_path.decode()}",
        "headers": headers,
        "body": binascii.b2a_base64(body, newline=False).decode(),
        "library": "httpx",
    }


@functools.lru_cache(maxsize=256)
def _plain_head(
    method: str, host: bytes, headers: tuple[tuple[bytes, bytes], ...], size: int
) -> list[tuple[str, str]] | None:
    if not _TOKEN.fullmatch(method.encode()) or method in ("HEAD", "CONNECT") or size >= 1 << 20:
        return None
    if not all(_TOKEN.fullmatch(name) and _VALUE.fullmatch(value) for name, value in headers):
        return None
    framing = [(name.lower(), value) for name, value in headers if name.lower() in _FRAMING]
    if [header for header in framing if header != (b"content-length", b"%d" % size)] != [(b"host", host)]:
        return None
    return [(name.decode(), value.decode()) for name, value in headers]


def _is_plain_pool(pool: Any, request: httpx.Request) -> bool:
    """It has no proxy, would accept the server, and is too large for the case's requests to use it up."""
    if type(pool).__name__ not in ("ConnectionPool", "AsyncConnectionPool") or getattr(pool, "_proxy", None):
        return False
    if request.url.scheme == "https" and not tls.is_predictable(pool._ssl_context):
        return False
    return bool(pool._max_connections >= len(Run.active.script))


def _take(request: httpx.Request) -> tuple[Request, Message]:
    NoRequests.check()
    run = Run.active
    if len(run.requests) >= len(run.script) or (plain := _plain_request(request)) is None:
        raise PassThrough("", request=request, origin=None)  # type: ignore[arg-type]
    report: Message = {"mocked": plain}
    if request.url.scheme == "https":
        report["verified"] = tls.verifies(_contexts[request])
    return run.add_request(report), run.script[len(run.requests) - 1]


def _respond(request: Request, reply: Message) -> httpx.Response:
    request.note_reply()
    if "reset" in reply:
        raise httpx.ReadError(str(OSError(errno.ECONNRESET, os.strerror(errno.ECONNRESET))))
    return httpx.Response(
        reply["status"],
        headers=reply["headers"],
        stream=httpx.ByteStream(binascii.a2b_base64(reply["body"])),
        extensions={"http_version": b"HTTP/1.1", "reason_phrase": reply["reason"].encode()},
    )


class TransportMocker(AbstractRequestMocker):
    """Stands where the request is still as the SDK built it. respx's own mockers parse its URL again."""

    name = "parity"
    targets: ClassVar[list[str]] = ["httpx.HTTPTransport", "httpx.AsyncHTTPTransport"]
    target_methods: ClassVar[list[str]] = ["handle_request", "handle_async_request"]

    @classmethod
    def mock(cls, spec: Any) -> Any:
        mocked = super().mock(spec)  # type: ignore[no-untyped-call]

        def handle(transport: Any, request: httpx.Request) -> Any:
            pool: Any = getattr(transport, "_pool", None)
            if not _is_plain_pool(pool, request):
                return spec(transport, request)
            _contexts[request] = pool._ssl_context
            return mocked(transport, request)

        return handle

    @classmethod
    def handler(cls, request: httpx.Request) -> httpx.Response:
        noted, reply = _take(request)
        turns.give_way()
        return _respond(noted, reply)

    @classmethod
    async def async_handler(cls, request: httpx.Request) -> httpx.Response:
        noted, reply = _take(request)
        await loops.give_way()
        turns.give_way()
        return _respond(noted, reply)

    @classmethod
    def to_httpx_request(cls, **kwargs: Any) -> Any:
        return kwargs["request"]

    # respx reads a streamed body here, which would let a retry send one that is really spent.
    @classmethod
    def prepare_sync_request(cls, httpx_request: Any, **kwargs: Any) -> Any:
        return httpx_request, kwargs

    @classmethod
    async def prepare_async_request(cls, httpx_request: Any, **kwargs: Any) -> Any:
        return httpx_request, kwargs

    @classmethod
    def from_sync_httpx_response(cls, httpx_response: Any, target: Any, **kwargs: Any) -> Any:
        return httpx_response

    @classmethod
    async def from_async_httpx_response(cls, httpx_response: Any, target: Any, **kwargs: Any) -> Any:
        return httpx_response


def install() -> None:
    TransportMocker.start()
    httpx_costs.install()
