"""The fast path for httpx: respx answers plain requests in place of the transport."""

import binascii
import errno
import functools
import math
import os
import re
from typing import Any, ClassVar

import httpx
from respx.mocks import AbstractRequestMocker
from respx.models import PassThrough

from . import httpx_costs
from .run import current

_TOKEN = re.compile(rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_VALUE = re.compile(rb"(?:[!-~](?:[ -~]*[!-~])?)?")
_FRAMING = (b"host", b"content-length", b"transfer-encoding", b"expect", b"upgrade")
_HASTY = 0.01
"""A time-out of so few seconds races with any real reply."""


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


class TransportMocker(AbstractRequestMocker):
    """Stands where the request is still as the SDK built it. respx's own mockers parse its URL again."""

    name = "parity"
    targets: ClassVar[list[str]] = ["httpx.HTTPTransport", "httpx.AsyncHTTPTransport"]
    target_methods: ClassVar[list[str]] = ["handle_request", "handle_async_request"]

    @classmethod
    def mock(cls, spec: Any) -> Any:
        """A pool that a case's requests could use up is left to do so."""
        mocked = super().mock(spec)  # type: ignore[no-untyped-call]

        def handle(transport: Any, request: httpx.Request) -> Any:
            size = getattr(getattr(transport, "_pool", None), "_max_connections", math.inf)
            return (spec if size < len(current().script) else mocked)(transport, request)

        return handle

    @classmethod
    def handler(cls, request: httpx.Request) -> httpx.Response:
        run = current()
        if run.over or len(run.mocked) >= len(run.script) or (plain := _plain_request(request)) is None:
            raise PassThrough("", request=request, origin=None)  # type: ignore[arg-type]
        reply = run.script[len(run.mocked)]
        run.mark_request()
        run.mocked.append(plain)
        if "reset" in reply:
            raise httpx.ReadError(str(OSError(errno.ECONNRESET, os.strerror(errno.ECONNRESET))))
        return httpx.Response(
            reply["status"],
            headers=reply["headers"],
            stream=httpx.ByteStream(binascii.a2b_base64(reply["body"])),
            extensions={"http_version": b"HTTP/1.1", "reason_phrase": reply["reason"].encode()},
        )

    @classmethod
    async def async_handler(cls, request: httpx.Request) -> httpx.Response:
        return cls.handler(request)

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
