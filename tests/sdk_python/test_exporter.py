import asyncio
from typing import Any

import httpx
import pytest

from cave_sdk import AsyncCave, Cave, HTTPError

pytestmark = pytest.mark.anyio


def spans(request: Any) -> list[Any]:
    return list(request["body"]["resourceSpans"][0]["scopeSpans"][0]["spans"])


@pytest.mark.parametrize(("max_spans", "kept"), [(3, ["a", "b", "during"]), (2, ["b", "during"])])
async def test_failed_spans_go_before_newer_ones(
    gateway: Any, connect: Any, settle: Any, max_spans: int, kept: list[str]
) -> None:
    def record_then_fail() -> list[bytes]:
        exporter.record_span("during")
        return [b"HTTP/1.1 503 X\r\ncontent-length: 0\r\n\r\n"]

    exporter = connect().exporter(max_spans=max_spans)
    exporter.record_span("a")
    exporter.record_span("b")
    gateway.script = record_then_fail
    with pytest.raises(HTTPError):
        await settle(exporter.export())

    gateway.answer(b"{}")
    await settle(exporter.export())
    assert [span["name"] for span in spans(gateway.requests[1])] == kept
    assert (exporter.pending, exporter.dropped) == (0, 3 - len(kept))


async def test_a_cancelled_export_keeps_its_spans(settings: Any) -> None:
    async def never(_: httpx.Request) -> httpx.Response:
        return await asyncio.Future()

    exporter = AsyncCave(**settings, transport=httpx.MockTransport(never)).exporter()
    exporter.record_span("a")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(exporter.export(), 0.01)
    assert exporter.pending == 1


def test_the_buffer_is_bounded_by_default(cave: Cave) -> None:
    exporter = cave.exporter()
    for _ in range(10_001):
        exporter.record_span("a")
    assert (exporter.pending, exporter.dropped) == (10_000, 1)


def test_a_span_is_fixed_when_it_is_recorded(gateway: Any, cave: Cave) -> None:
    exporter = cave.exporter()
    attributes = {"stage": "before"}
    exporter.record_span("a", attributes=attributes)
    attributes["stage"] = "after"
    exporter.export()
    assert spans(gateway.requests[0])[0]["attributes"][0]["value"] == {"stringValue": "before"}
