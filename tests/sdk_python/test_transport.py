import contextvars
import gzip
import itertools
import os
import socket
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import pytest
import trustme

from cave_sdk import BadResponseError, Cave, ConnectionFailedError, TimedOutError

pytestmark = pytest.mark.anyio

OPEN_HEADER = b"HTTP/1.1 200 OK\r\nx-padding: "
OPEN_BODY = b"HTTP/1.1 200 OK\r\ncontent-length: 1000000000\r\n\r\n"


def drip(start: bytes) -> Iterator[bytes]:
    yield start
    for _ in range(500):
        time.sleep(0.01)
        yield b"1"


@pytest.mark.parametrize("start", [OPEN_HEADER, OPEN_BODY], ids=["headers", "body"])
async def test_the_deadline_holds_against_a_drip(
    gateway: Any, connect: Any, settle: Any, start: bytes
) -> None:
    gateway.script = lambda: drip(start)
    cave = connect(timeout_ms=150)
    began = time.monotonic()
    with pytest.raises(TimedOutError, match="GET /sdk/v1/cave-plan: no complete reply within 150 ms"):
        await settle(cave.plan())
    assert 0.14 < time.monotonic() - began < 2

    gateway.answer(b'{"next": true}')
    assert await settle(cave.plan(timeout_ms=5000)) == {"next": True}


async def test_a_late_body_is_hung_up_on(gateway: Any, connect: Any, settle: Any) -> None:
    gateway.script = lambda: drip(OPEN_BODY)
    with pytest.raises(TimedOutError):
        await settle(connect().plan(timeout_ms=150))
    assert gateway.hung_up.wait(2)


def test_closing_hangs_up_on_late_headers(gateway: Any, cave: Cave) -> None:
    gateway.script = lambda: drip(OPEN_HEADER)
    with pytest.raises(TimedOutError):
        cave.plan(timeout_ms=150)
    cave.close()
    assert gateway.hung_up.wait(2)


def test_nothing_is_sent_after_the_deadline(gateway: Any, settings: Any) -> None:
    resume = threading.Event()

    class SlowToConnect(httpx.HTTPTransport):
        def handle_request(self, request: httpx.Request) -> httpx.Response:
            resume.wait(5)
            return super().handle_request(request)

    with Cave(**settings, transport=SlowToConnect()) as cave:
        with pytest.raises(TimedOutError):
            cave.plan(timeout_ms=100)
        resume.set()
        assert gateway.hung_up.wait(2)
    assert gateway.requests == []


def test_default_deadlines(settings: Any) -> None:
    seconds = []

    def answer(request: httpx.Request) -> httpx.Response:
        seconds.append(request.extensions["timeout"]["read"])
        return httpx.Response(200, json={})

    cave = Cave(**settings, transport=httpx.MockTransport(answer))
    cave.plan()
    cave.compress("text")
    cave.openai.responses.create({})
    assert seconds == [30, 300, 300]


async def test_an_endless_reply_is_cut_off(gateway: Any, connect: Any, settle: Any) -> None:
    gateway.script = lambda: itertools.chain([OPEN_BODY], itertools.repeat(b" " * 2**20))
    with pytest.raises(BadResponseError, match="larger than 64 MiB"):
        await settle(connect().plan())


async def test_a_refused_connection(connect: Any, settle: Any) -> None:
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionFailedError, match="ConnectError"):
            await settle(connect(base_url=f"http://127.0.0.1:{not_listening.getsockname()[1]}").plan())


async def test_a_gzipped_reply(gateway: Any, connect: Any, settle: Any) -> None:
    gateway.answer(gzip.compress(b'{"moves": []}'), header="content-encoding: gzip")
    assert await settle(connect().plan()) == {"moves": []}
    assert "gzip" in gateway.requests[0]["headers"]["accept-encoding"]


async def test_connections_are_reused_and_cookies_are_not(gateway: Any, connect: Any, settle: Any) -> None:
    gateway.answer(b"{}", header="set-cookie: visit=1")
    cave = connect()
    await settle(cave.plan())
    await settle(cave.trace().checkpoint([]))
    first, second = gateway.requests
    assert first["peer"] == second["peer"]
    assert "cookie" not in second["headers"]


def test_a_transport_sees_the_callers_context(settings: Any) -> None:
    tenant = contextvars.ContextVar[str]("tenant")
    tenant.set("harbour")
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json={"tenant": tenant.get()}))
    assert Cave(**settings, transport=transport).plan() == {"tenant": "harbour"}


def test_threads_share_a_trace(gateway: Any, cave: Cave) -> None:
    trace = cave.trace()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: trace.tool("count", lambda: n), range(20))) == list(range(20))
    assert sorted(request["body"]["sequence"] for request in gateway.requests) == list(range(1, 21))


def test_a_call_from_an_exit_hook(gateway: Any, settings: Any) -> None:
    program = f"import atexit, cave_sdk; atexit.register(cave_sdk.Cave(**{settings}).plan)"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=30)
    assert len(gateway.requests) == 1


@pytest.mark.parametrize("call", ["Cave(**settings).plan()", "asyncio.run(AsyncCave(**settings).plan())"])
@pytest.mark.parametrize("trusted", [True, False])
def test_https_needs_a_trusted_certificate(
    gateway: Any, settings: Any, tmp_path: Path, call: str, trusted: bool
) -> None:
    """The gate cannot see this: its runners trust their own authority, whatever the client loads."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    gateway.socket = tls.wrap_socket(gateway.socket, server_side=True)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "roots.pem")
    settings["base_url"] = gateway.url.replace("http:", "https:")
    done = subprocess.run(
        [sys.executable, "-c", f"import asyncio; from cave_sdk import *; settings = {settings}; {call}"],
        env=os.environ | {"SSL_CERT_FILE": str(tmp_path / "roots.pem")},
        capture_output=True,
        text=True,
        timeout=30,
    )
    assert (done.returncode == 0, len(gateway.requests) == 1) == (trusted, trusted)
    assert ("CERTIFICATE_VERIFY_FAILED" in done.stderr) != trusted
