"""Buffers spans until they are exported."""

import contextlib
import threading
from collections import deque
from collections.abc import Iterator
from typing import Any, Generic, TypeVar, Unpack

from . import _arguments as check
from ._call import Call, Settled
from ._otlp import export_call
from ._sender import AsyncSender, Sender
from ._spans import SpanIds, SpanOptions, build_span

S = TypeVar("S", Sender, AsyncSender)

_MAX_SPANS = 10_000


class _BaseExporter(Generic[S]):
    def __init__(self, sender: S, *, service_name: object, max_spans: object) -> None:
        self._sender: S = sender
        self._service_name = check.string(
            sender.config.agent if service_name is None else service_name, "service_name"
        )
        self._max_spans = check.optional(check.positive_count, max_spans, "max_spans") or _MAX_SPANS
        self._spans: deque[dict[str, Any]] = deque()
        self._dropped = 0
        self._lock = threading.Lock()

    @property
    def pending(self) -> int:
        """How many spans wait for the next export."""
        return len(self._spans)

    @property
    def dropped(self) -> int:
        """How many spans were discarded, oldest first, to stay within `max_spans`."""
        return self._dropped

    def record_span(self, name: str, **options: Unpack[SpanOptions]) -> SpanIds:
        """Add a span to the buffer. Nothing is sent."""
        span = build_span(self._sender.config, name, options)
        with self._lock:
            self._spans.append(span)
            self._drop_excess()
        return SpanIds(span["traceId"], span["spanId"])

    @contextlib.contextmanager
    def _batch(self) -> Iterator[Call[dict[str, Any]] | Settled[dict[str, Any]]]:
        with self._lock:
            spans = list(self._spans)
            self._spans.clear()
        try:
            yield export_call(self._service_name, self._sender.config.agent, spans)
        except BaseException:
            with self._lock:
                self._spans.extendleft(reversed(spans))
                self._drop_excess()
            raise

    def _drop_excess(self) -> None:
        while len(self._spans) > self._max_spans:
            self._spans.popleft()
            self._dropped += 1


class Exporter(_BaseExporter[Sender]):
    """Made by `Cave.exporter` or `Trace.exporter`."""

    def export(self, *, timeout_ms: int | None = None) -> dict[str, Any]:
        """Send the buffered spans. On any failure they go back to the front of the buffer."""
        with self._batch() as call:
            return self._sender.send(call, timeout_ms)


class AsyncExporter(_BaseExporter[AsyncSender]):
    """Made by `AsyncCave.exporter` or `AsyncTrace.exporter`."""

    async def export(self, *, timeout_ms: int | None = None) -> dict[str, Any]:
        """Send the buffered spans. On any failure they go back to the front of the buffer."""
        with self._batch() as call:
            return await self._sender.send(call, timeout_ms)
