"""Carries an exchange over the network within its deadline.

Requests go to an httpx transport rather than an `httpx.Client`, whose cookie jar and redirect handling
have no counterpart in `fetch`.
"""

import contextlib
import contextvars
import functools
import ssl
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import httpx

from ._errors import GatewayError
from ._exchange import Exchange

# With a cap, calls that are slow by design would queue quick ones until their deadlines.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)


class Transport:
    def __init__(self, base_url: str, transport: httpx.BaseTransport | None) -> None:
        self._http = transport or httpx.HTTPTransport(verify=_tls_context(base_url), limits=_LIMITS)
        self._closed = False

    def perform(self, exchange: Exchange[Any]) -> int:
        """Feed the reply to `exchange` and return its status.

        httpx times each read, not the call, and nothing interrupts a name look-up. So the request runs
        on a thread that the caller can leave behind.
        """
        status: Future[int] = Future()
        abandoned = threading.Event()

        def work() -> None:
            try:
                status.set_result(self._stream(exchange, abandoned))
            except BaseException as error:
                status.set_exception(error)

        with _gateway_errors(exchange, closed=self._closed):
            worker = threading.Thread(
                target=contextvars.copy_context().run, args=[work], name="cave-sdk-request", daemon=True
            )
            try:
                worker.start()
            except RuntimeError:
                # Python 3.12 starts no threads in `atexit` hooks, which is where last spans are exported.
                work()
            try:
                return status.result(exchange.timeout_ms / 1000)
            finally:
                abandoned.set()

    def close(self) -> None:
        self._closed = True
        self._http.close()

    def _stream(self, exchange: Exchange[Any], abandoned: threading.Event) -> int:
        def refuse_late_send(event: str, _info: object) -> None:
            if abandoned.is_set() and event.endswith("send_request_headers.started"):
                raise TimeoutError

        timeout = httpx.Timeout(exchange.timeout_ms / 1000).as_dict()
        request = _request(exchange, {"timeout": timeout, "trace": refuse_late_send})
        with contextlib.closing(self._http.handle_request(request)) as response:
            for chunk in response.iter_bytes():
                if abandoned.is_set():
                    raise TimeoutError
                exchange.receive(response.status_code, chunk)
        return response.status_code


class AsyncTransport:
    def __init__(self, base_url: str, transport: httpx.AsyncBaseTransport | None) -> None:
        self._http = transport or httpx.AsyncHTTPTransport(verify=_tls_context(base_url), limits=_LIMITS)
        self._closed = False

    async def perform(self, exchange: Exchange[Any]) -> int:
        """Feed the reply to `exchange` and return its status."""
        import anyio  # Here, so that users of the sync client do not wait for it.

        with _gateway_errors(exchange, closed=self._closed), anyio.fail_after(exchange.timeout_ms / 1000):
            response = await self._http.handle_async_request(_request(exchange, {}))
            async with contextlib.aclosing(response):
                async for chunk in response.aiter_bytes():
                    exchange.receive(response.status_code, chunk)
            return response.status_code

    async def close(self) -> None:
        self._closed = True
        await self._http.aclose()


def _request(exchange: Exchange[Any], extensions: dict[str, Any]) -> httpx.Request:
    headers = _library_headers() | exchange.headers
    return httpx.Request(
        exchange.method, exchange.url, headers=headers, content=exchange.content, extensions=extensions
    )


@contextlib.contextmanager
def _gateway_errors(exchange: Exchange[Any], *, closed: bool) -> Iterator[None]:
    # Causes are not chained, because a protocol error quotes the peer, who may have echoed a key.
    if closed:
        raise exchange.connection_failed("the client is closed")
    try:
        yield
    except (TimeoutError, httpx.TimeoutException):
        raise exchange.timed_out() from None
    except GatewayError:
        raise
    except Exception as error:
        # Not only httpx's own errors: the resolver and a caller's transport raise others.
        raise exchange.connection_failed(f"{type(error).__name__}: {error}") from None


@functools.cache
def _library_headers() -> dict[str, str]:
    """What an `httpx.Client` would add: its user agent, and the encodings that it can decode."""
    return dict(httpx.Client(transport=httpx.BaseTransport()).headers)


def _tls_context(base_url: str) -> ssl.SSLContext:
    return _shared_tls_context(trusting=base_url.startswith("https:"))


@functools.cache
def _shared_tls_context(*, trusting: bool) -> ssl.SSLContext:
    """Loading certificates takes tens of milliseconds: do it once, and not at all for plain HTTP."""
    return httpx.create_ssl_context() if trusting else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
