"""Makes one call, and takes its outcome to the end."""

import asyncio
import inspect
import io
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence, Set
from contextlib import AsyncExitStack, ExitStack
from typing import Any

from . import errors
from .adapter import Adapter
from .arguments import decode
from .methods import find_method
from .results import Encoder, fields_of, is_record
from .run import Failure

STREAM_ITEMS = 100_000

_PLAIN = (str, bytes, bytearray, int, float, type(None), Mapping, Sequence, Set, io.IOBase)


def _is_stream(value: Any) -> bool:
    """A stream has nothing to show but its items. A page has a list of them, and is data unless drained."""
    if isinstance(value, _PLAIN):
        return False
    if isinstance(value, Iterator | AsyncIterator):
        return True
    kind = type(value)
    if not (hasattr(kind, "__iter__") or hasattr(kind, "__aiter__")) or is_record(value):
        return False
    return "Stream" in kind.__name__ or not any(isinstance(item, list) for item in fields_of(value).values())


def _is_manager(value: Any, method: str) -> bool:
    """Whether it is only there to be entered, as in `with client.stream() as events`."""
    if not hasattr(type(value), method) or isinstance(value, (*_PLAIN, Iterator, AsyncIterator)):
        return False
    return type(value).__module__ == "contextlib" or "Stream" in type(value).__name__ or not fields_of(value)


class Call:
    loop: asyncio.AbstractEventLoop | None = None
    """One for all cases, made when the first needs it."""

    def __init__(self, adapter: Adapter, message: dict[str, Any]) -> None:
        self._adapter = adapter
        self._message = message
        self._drain = message.get("drain", False)
        self._encoder = Encoder()
        self._outcome: dict[str, Any] = {}

    def outcome(self) -> dict[str, Any]:
        try:
            self._perform()
        except Failure as failure:
            return {"problem": {"kind": failure.kind, "message": failure.message}}
        except (Exception, asyncio.CancelledError) as error:
            self._outcome["error"] = errors.describe(error)
        return self._outcome

    def _perform(self) -> None:
        # A sync SDK may run a loop of its own, so ours runs only once something asks for it.
        client = self._in_loop_if_needed(lambda: self._adapter.client(decode(self._message["config"])))
        if inspect.isawaitable(client):
            self._run(self._build_then_finish(client))
            return
        value = self._in_loop_if_needed(lambda: self._invoke(client))
        if type(value) is dict and not self._drain:
            self._outcome["result"] = self._encode(value)
        elif inspect.isawaitable(value) or _is_async_only(value):
            self._run(self._finish_async(value))
        else:
            self._finish(value)

    def _in_loop_if_needed(self, step: Callable[[], Any]) -> Any:
        try:
            return step()
        except RuntimeError as error:
            if "no running event loop" not in str(error):
                raise
        return self._run(_called(step))

    def _run(self, awaitable: Awaitable[Any]) -> Any:
        if Call.loop is None:
            Call.loop = asyncio.SelectorEventLoop()
        asyncio.set_event_loop(Call.loop)
        return Call.loop.run_until_complete(awaitable)

    def _invoke(self, client: Any) -> Any:
        name, args = self._message["call"], decode(self._message["args"])
        keywords = decode(self._message.get("input", {}))
        if name in self._adapter.handlers:
            return self._adapter.handlers[name](client, keywords, *args)
        return find_method(client, name)(*args, **keywords)

    async def _build_then_finish(self, client: Awaitable[Any]) -> None:
        await self._finish_async(self._invoke(await client))

    async def _finish_async(self, value: Any) -> None:
        while inspect.isawaitable(value):
            value = await value
        async with AsyncExitStack() as stack:
            if _is_manager(value, "__aenter__"):
                value = await stack.enter_async_context(value)
            items = self._items(value)
            if not hasattr(type(items), "__aiter__"):
                return self._finish(value) if items is None else self._collect(items)
            self._outcome["result"] = []
            async for item in items:
                self._add(item)
        return None

    def _finish(self, value: Any) -> None:
        with ExitStack() as stack:
            if _is_manager(value, "__enter__"):
                value = stack.enter_context(value)
            items = self._items(value)
            if items is None:
                self._outcome["result"] = self._encode(value)
            else:
                self._collect(items)

    def _items(self, value: Any) -> Any:
        """What to iterate, or None if the value is the result as it stands."""
        if not self._drain:
            return value if _is_stream(value) else None
        kind = type(value)
        if hasattr(kind, "auto_paging_iter"):
            return value.auto_paging_iter()
        if isinstance(value, str | bytes | Mapping) or not (
            hasattr(kind, "__iter__") or hasattr(kind, "__aiter__")
        ):
            raise Failure(
                "missing", f'"drain" needs something to iterate, and the call returned a {kind.__name__}'
            )
        return value

    def _collect(self, items: Any) -> None:
        self._outcome["result"] = []
        for item in items:
            self._add(item)

    def _add(self, item: Any) -> None:
        if len(self._outcome["result"]) == STREAM_ITEMS:
            raise Failure(
                "limit", f"the stream has more than the limit of {STREAM_ITEMS} items: does it ever end?"
            )
        self._outcome["result"].append(self._encode(item))

    def _encode(self, value: Any) -> Any:
        try:
            return self._encoder.encode(value)
        except Exception as error:
            # Not the call's own error, so it must not satisfy an expected one.
            raise Failure("limit", f"the result cannot be read: {type(error).__name__}: {error}") from None


async def _called(step: Callable[[], Any]) -> Any:
    return step()


def _is_async_only(value: Any) -> bool:
    kind = type(value)
    return any(
        hasattr(kind, f"__a{name}__") and not hasattr(kind, f"__{name}__") for name in ("iter", "enter")
    )
