"""A trace: calls that carry one trace id, parent span and workflow."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar, overload

from . import _arguments as check
from ._artifacts import Artifacts, AsyncArtifacts
from ._checkpoints import checkpoint_call, expand_call
from ._config import Config
from ._events import ToolEvents
from ._exporter import AsyncExporter, Exporter
from ._json import plain_object
from ._models import AsyncModelRoutes, ModelRoutes
from ._sender import AsyncSender, Sender

T = TypeVar("T")


class _BaseTrace:
    def __init__(self, config: Config, tags: object) -> None:
        assert config.trace_id and config.span_id
        self.workflow = config.workflow
        self.tags = check.optional(plain_object, tags, "tags") or {}
        self.trace_id = config.trace_id
        self.span_id = config.span_id
        self._events = ToolEvents(self.workflow, self.tags)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} workflow={self.workflow!r} trace_id={self.trace_id!r}>"


class Trace(_BaseTrace, ModelRoutes):
    """Made by `Cave.trace`. It needs no closing."""

    def __init__(self, sender: Sender, tags: object) -> None:
        _BaseTrace.__init__(self, sender.config, tags)
        ModelRoutes.__init__(self, sender)
        self.artifacts = Artifacts(sender)

    def checkpoint(
        self,
        messages: Sequence[Any],
        *,
        options: Mapping[str, Any] | None = None,
        timeout_ms: int | None = None,
    ) -> dict[str, Any]:
        """Store `messages`, and return the gateway's receipt."""
        return self._sender.send(checkpoint_call(self.workflow, messages, options), timeout_ms)

    def expand(self, source_ref: str, *, timeout_ms: int | None = None) -> dict[str, Any]:
        """Fetch a checkpoint, with its `messages`."""
        return self._sender.send(expand_call(source_ref), timeout_ms)

    def tool(
        self,
        name: str,
        function: Callable[[], T],
        *,
        options: Mapping[str, Any] | None = None,
        timeout_ms: int | None = None,
    ) -> T:
        """Run `function` and report it. Its value or exception reaches you even if the report fails.

        `timeout_ms` limits the report, not the function.
        """
        event = self._events.start(name, function, options, timeout_ms)
        try:
            value = function()
        except Exception:
            self._sender.send(event("error"), timeout_ms)
            raise
        self._sender.send(event("ok"), timeout_ms)
        return value

    def exporter(self, *, service_name: str | None = None, max_spans: int | None = None) -> Exporter:
        """Make an exporter whose spans are, by default, children of this trace's span."""
        return Exporter(self._sender, service_name=service_name, max_spans=max_spans)


class AsyncTrace(_BaseTrace, AsyncModelRoutes):
    """Made by `AsyncCave.trace`. It needs no closing."""

    def __init__(self, sender: AsyncSender, tags: object) -> None:
        _BaseTrace.__init__(self, sender.config, tags)
        AsyncModelRoutes.__init__(self, sender)
        self.artifacts = AsyncArtifacts(sender)

    async def checkpoint(
        self,
        messages: Sequence[Any],
        *,
        options: Mapping[str, Any] | None = None,
        timeout_ms: int | None = None,
    ) -> dict[str, Any]:
        """Store `messages`, and return the gateway's receipt."""
        return await self._sender.send(checkpoint_call(self.workflow, messages, options), timeout_ms)

    async def expand(self, source_ref: str, *, timeout_ms: int | None = None) -> dict[str, Any]:
        """Fetch a checkpoint, with its `messages`."""
        return await self._sender.send(expand_call(source_ref), timeout_ms)

    @overload
    async def tool(
        self,
        name: str,
        function: Callable[[], Awaitable[T]],
        *,
        options: Mapping[str, Any] | None = None,
        timeout_ms: int | None = None,
    ) -> T: ...

    @overload
    async def tool(
        self,
        name: str,
        function: Callable[[], T],
        *,
        options: Mapping[str, Any] | None = None,
        timeout_ms: int | None = None,
    ) -> T: ...

    async def tool(
        self,
        name: str,
        function: Callable[[], object],
        *,
        options: Mapping[str, Any] | None = None,
        timeout_ms: int | None = None,
    ) -> object:
        """Run `function` and report it. Its value or exception reaches you even if the report fails.

        `timeout_ms` limits the report, not the function.
        """
        event = self._events.start(name, function, options, timeout_ms)
        try:
            value = function()
            if inspect.isawaitable(value):
                value = await value
        except Exception:
            await self._sender.send(event("error"), timeout_ms)
            raise
        await self._sender.send(event("ok"), timeout_ms)
        return value

    def exporter(self, *, service_name: str | None = None, max_spans: int | None = None) -> AsyncExporter:
        """Make an exporter whose spans are, by default, children of this trace's span."""
        return AsyncExporter(self._sender, service_name=service_name, max_spans=max_spans)
