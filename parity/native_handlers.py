"""Handlers that make what a contract cannot write: native or huge values, an environment, a transport.

native-handlers.mjs has the same ones, in the same order.
"""

import contextlib
import json
import math
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from types import MappingProxyType, SimpleNamespace
from typing import Any

import anyio
import httpx
from gateway_handlers import Client, Input, settle

import cave_sdk
from cave_sdk import AsyncCave, Cave, CaveError, Slot, StabilityError, TimedOutError

KEY = "ck_fake_library_0002"


def another_client(like: Client, answer: Callable[[httpx.Request], Any] | None = None) -> Client:
    kind = AsyncCave if isinstance(like, AsyncCave) else Cave
    transport = httpx.MockTransport(answer) if answer else None
    return kind(api_key=KEY, base_url="http://cave.example", agent="librarian", transport=transport)


def bounded(size: object, most: int) -> int:
    """The fuzzer tries any number as a size."""
    if not isinstance(size, int | float) or size % 1 or not 0 <= size <= most:
        raise ValueError(f"A size must be a whole number up to {most}.")
    return int(size)


def nested(levels: int, wrap: Callable[[object], object]) -> object:
    value: object = 1
    for _ in range(levels):
        value = wrap(value)
    return value


def cycle() -> object:
    value: list[object] = []
    value.append(value)
    return value


VALUES: dict[str, Callable[[int], object]] = {
    "lists": lambda size: nested(size, lambda inner: [inner]),
    "objects": lambda size: nested(size, lambda inner: {"a": inner}),
    "nines": lambda size: 10**size - 1,
    "power_of_ten": lambda size: 10**size,
    "negative_power_of_ten": lambda size: -(10**size),
    "nan": lambda _: math.nan,
    "infinity": lambda _: math.inf,
    "instance": lambda _: SimpleNamespace(a=1),
    "bare_mapping": lambda _: MappingProxyType({"a": 1}),
    "cycle": lambda _: cycle(),
}
USES: dict[str, Callable[[Client, Any], object]] = {
    "tag": lambda client, value: client.trace(tags={"value": value}),
    "breaker_args": lambda client, value: client.retry_loop_breaker().record("find_book", value),
    "guarded_function": lambda client, value: client.retry_loop_breaker().guard("find_book", 1, value),
    "cost": lambda client, value: client.exporter().record_span("answer", cost_usd=value),
}
CALLS: dict[str, Callable[[Client], object]] = {
    "plan": lambda client: client.plan(),
    "compress": lambda client: client.compress("due"),
    "raw": lambda client: client.raw("/x", {}),
    "expand": lambda client: client.trace().expand("c-1"),
    "artifact": lambda client: client.trace().artifacts.get("a-1"),
}


def native_value(client: Client, input: Input) -> object:
    USES[input["use"]](client, VALUES[input["value"]](bounded(input["size"], 5000)))
    return "accepted"


def ambient_workflow(client: Client, input: Input) -> object:
    os.environ["CAVE_WORKFLOW"] = input["variable"] or ""
    try:
        return another_client(client).trace().workflow
    finally:
        del os.environ["CAVE_WORKFLOW"]


def own_transport_echoes(client: Client, input: Input) -> object:
    def answer(request: httpx.Request) -> httpx.Response:
        return httpx.Response(200, json={"method": request.method, "url": str(request.url), "messages": []})

    return CALLS[input["method"]](another_client(client, answer))


def own_transport_answers(client: Client, input: Input) -> object:
    """The reply is `{}`, padded with spaces to `size` bytes."""
    content = b"{}".ljust(bounded(input["size"], 2**26 + 1))
    status = 407 if input["proxy_refuses"] else 200
    return another_client(client, lambda _: httpx.Response(status, content=content)).plan()


def own_transport_fails(client: Client, input: Input) -> object:
    """With the library's own time-out, or else with an error that quotes the key."""

    def answer(_: httpx.Request) -> httpx.Response:
        raise httpx.ReadTimeout("silence") if input["times_out"] else OSError(f"no route for {KEY}")

    return CALLS[input["method"]](another_client(client, answer))


async def own_transport_deadline(client: Client, input: Input) -> object:
    """After how many seconds the transport is told to give up."""
    seconds = []

    def answer(request: httpx.Request) -> httpx.Response:
        if isinstance(client, AsyncCave):
            seconds.append(anyio.current_effective_deadline() - anyio.current_time())
        else:
            seconds.append(request.extensions["timeout"]["read"])
        return httpx.Response(200, json={})

    await settle(CALLS[input["method"]](another_client(client, answer)))
    return round(seconds[0], -1)


async def late_connection(client: Client, _input: Input) -> object:
    """The transport is ready to send only after the call has timed out. Then the client makes another."""
    timed_out, finished = threading.Event(), threading.Event()

    def connect_late(request: httpx.Request) -> httpx.Response:
        timed_out.wait()
        try:
            with httpx.HTTPTransport() as transport:
                return transport.handle_request(request)
        finally:
            finished.set()

    async def connect_never(_: httpx.Request) -> None:
        finished.set()
        await anyio.sleep_forever()

    slow = another_client(client, connect_never if isinstance(client, AsyncCave) else connect_late)
    with contextlib.suppress(TimedOutError):
        await settle(slow.raw("/late", {}, timeout_ms=50))
    timed_out.set()
    finished.wait()
    return await settle(client.plan())


async def late_body(client: Client, _input: Input) -> object:
    """The reply's body starts only after the call has timed out. Is it read to its end?"""
    timed_out, closed, ended = threading.Event(), threading.Event(), threading.Event()

    class Body(httpx.SyncByteStream, httpx.AsyncByteStream):
        def __iter__(self) -> Iterator[bytes]:
            timed_out.wait()
            yield from (b"{", b"}")
            ended.set()

        async def __aiter__(self) -> AsyncIterator[bytes]:
            await anyio.sleep_forever()
            yield b"{}"

        def close(self) -> None:
            closed.set()

        async def aclose(self) -> None:
            closed.set()

    with contextlib.suppress(TimedOutError):
        await settle(another_client(client, lambda _: httpx.Response(200, stream=Body())).plan(timeout_ms=20))
    timed_out.set()
    closed.wait()
    return ended.is_set()


async def interrupted_compress(client: Client, _input: Input) -> object:
    """Python interrupts a call with a `BaseException`, where TypeScript has a signal."""

    class Interruption(BaseException):
        pass

    def answer(_: httpx.Request) -> httpx.Response:
        raise Interruption

    try:
        return await settle(another_client(client, answer).compress("due"))
    except Interruption:
        return "interrupted"


def assemble_among_many(client: Client, input: Input) -> object:
    """Uses slots b, a and b again, then `others` more. Gives the outcomes of changing b and a."""

    def outcome(content: str, *ids: str) -> str:
        slots: list[Slot] = [{"id": each, "stability": "stable", "content": content} for each in ids]
        try:
            client.assemble(provider="openai", model="m-1", session_id="visit-1", slots=slots)
        except StabilityError as error:
            return error.code
        return "accepted"

    outcome("", "b", "a")
    outcome("", "b")
    outcome("", *map(str, range(bounded(input["others"], 10_000))))
    return {"b": outcome("new", "b"), "a": outcome("new", "a")}


def otlp_many_spans(client: Client, input: Input) -> object:
    exporter = client.exporter()
    for _ in range(bounded(input["spans"], 10_001)):
        exporter.record_span("answer")
    return {"pending": exporter.pending, "dropped": exporter.dropped}


async def otlp_span_age(client: Client, _input: Input) -> object:
    """How many whole minutes ago, by the default end time, a span ended that was recorded just now."""

    def answer(request: httpx.Request) -> httpx.Response:
        span = json.loads(request.content)["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
        return httpx.Response(200, json={"end": int(span["endTimeUnixNano"]) / 1e9})

    exporter = another_client(client, answer).exporter()
    exporter.record_span("answer")
    reply = await settle(exporter.export())
    return int(abs(time.time() - reply["end"]) / 60)


def event_slow_tool(client: Client, _input: Input) -> object:
    """The tool takes 10,000 seconds of virtual time."""
    return client.trace().tool("wait", lambda: time.sleep(10_000))


def handles_show_the_key(client: Client, _input: Input) -> object:
    cave = another_client(client)
    handles = [cave, cave.openai, cave.trace(), cave.tools(catalog=[]), cave.exporter()]
    return any(KEY in repr(handle) + repr(vars(handle)) for handle in handles)


def error_classes(_client: Client, _input: Input) -> object:
    """The name, base and code of each exported error class."""
    exported = [getattr(cave_sdk, name) for name in sorted(cave_sdk.__all__)]
    classes = [each for each in exported if isinstance(each, type) and issubclass(each, CaveError)]
    return [
        [each.__name__, None if each is CaveError else each.__bases__[0].__name__, each.code]
        for each in classes
    ]


handlers: dict[str, Callable[..., object]] = {
    "native_value": native_value,
    "ambient_workflow": ambient_workflow,
    "own_transport_echoes": own_transport_echoes,
    "own_transport_answers": own_transport_answers,
    "own_transport_fails": own_transport_fails,
    "own_transport_deadline": own_transport_deadline,
    "late_connection": late_connection,
    "late_body": late_body,
    "interrupted_compress": interrupted_compress,
    "assemble_among_many": assemble_among_many,
    "otlp_many_spans": otlp_many_spans,
    "otlp_span_age": otlp_span_age,
    "event_slow_tool": event_slow_tool,
    "handles_show_the_key": handles_show_the_key,
    "error_classes": error_classes,
}
