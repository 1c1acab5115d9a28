"""A loopback gateway, and clients for it. Async tests take `connect` and run once for each client."""

import contextlib
import inspect
import json
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest

from cave_sdk import AsyncCave, Cave


class Gateway(ThreadingHTTPServer):
    """Answers each request with the raw bytes that `script` yields."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Any] = []
        self.hung_up = threading.Event()
        self.script: Callable[[], Iterable[bytes]]
        self.answer(b"{}")

    def answer(self, body: bytes, *, status: int = 200, header: str = "x-gateway: 1") -> None:
        head = f"HTTP/1.1 {status} X\r\n{header}\r\ncontent-length: {len(body)}\r\n\r\n"
        self.script = lambda: [head.encode() + body]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Gateway

    def do_GET(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        self.server.requests.append({"headers": self.headers, "body": body, "peer": self.client_address})
        for chunk in self.server.script():
            self.wfile.write(chunk)

    do_POST = do_GET

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()
        self.server.hung_up.set()


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
def gateway() -> Iterator[Gateway]:
    with Gateway() as server:
        threading.Thread(target=server.serve_forever, args=[0.002], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def settings(gateway: Gateway) -> dict[str, Any]:
    return {"api_key": "fake-gateway-key", "base_url": gateway.url, "agent": "librarian"}


@pytest.fixture
def cave(settings: dict[str, Any]) -> Iterator[Cave]:
    with Cave(**settings) as client:
        yield client


@pytest.fixture
def settle() -> Callable[[Any], Awaitable[Any]]:
    async def settle(value: Any) -> Any:
        return await value if inspect.isawaitable(value) else value

    return settle


@pytest.fixture(params=[Cave, AsyncCave])
async def connect(
    request: pytest.FixtureRequest, settings: dict[str, Any], settle: Any
) -> AsyncIterator[Callable[..., Any]]:
    async with contextlib.AsyncExitStack() as stack:

        def connect(**overrides: Any) -> Any:
            client = request.param(**settings | overrides)
            stack.push_async_callback(lambda: settle(client.close()))
            return client

        yield connect
