"""Makes one call, and takes its outcome to the end."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, ExitStack
from typing import Any

from . import errors
from .adapter import Adapter
from .arguments import decode
from .methods import find_method, named_for
from .private import GIVEN
from .results import Encoder, filled, unreadable
from .run import Failure
from .streams import awaited, check_length, is_async_only, is_manager, is_stream, waited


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
            try:
                self._perform()
            except (Exception, asyncio.CancelledError) as error:
                self._outcome["error"] = errors.describe(error)
            if self._encoder.deferred:
                self._run(self._settle())
                self._outcome["result"] = filled(self._outcome["result"])
        except Failure as failure:
            return {"problem": {"kind": failure.kind, "message": failure.message}}
        return self._outcome

    def _perform(self) -> None:
        # A sync SDK may run a loop of its own, so ours runs only once something asks for it.
        client = self._in_loop_if_needed(self._build)
        if inspect.isawaitable(client):
            self._run(self._build_then_finish(client))
            return
        value = self._in_loop_if_needed(lambda: self._invoke(client))
        if type(value) is dict and not self._drain:
            self._outcome["result"] = self._encode(value)
            return
        value = waited(value)
        if inspect.isawaitable(value) or is_async_only(value):
            self._run(self._finish_async(value))
        else:
            self._finish(value)

    def _build(self) -> Any:
        GIVEN[:] = [decode(self._message["config"])]
        return self._adapter.client(GIVEN[0])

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
        GIVEN.append(client)
        name, args = self._message["call"], decode(self._message["args"])
        keywords = decode(self._message.get("input", {}))
        if name in self._adapter.handlers:
            return self._adapter.handlers[name](client, keywords, *args)
        method = find_method(client, name)
        return method(*args, **named_for(method, keywords))

    async def _build_then_finish(self, client: Awaitable[Any]) -> None:
        await self._finish_async(self._invoke(await client))

    async def _finish_async(self, value: Any) -> None:
        value = await awaited(value)
        if type(value) is dict and not self._drain:
            self._outcome["result"] = self._encode(value)
            return
        async with AsyncExitStack() as stack:
            if is_manager(value, "__aenter__"):
                value = _entered(await stack.enter_async_context(value), value)
            items = self._items(value)
            if items is None:
                self._finish(value)
            elif hasattr(type(items), "__aiter__"):
                await self._collect_async(items)
            else:
                self._collect(items)
            await self._settle()  # Before the manager closes what is still to be read.

    def _finish(self, value: Any) -> None:
        with ExitStack() as stack:
            if is_manager(value, "__enter__"):
                value = _entered(stack.enter_context(value), value)
            items = self._items(value)
            if items is None:
                self._outcome["result"] = self._encode(value)
            elif is_async_only(items):
                self._run(self._collect_async(items))
            else:
                self._collect(items)

    def _items(self, value: Any) -> Any:
        """What to iterate, or None if the value is the result as it stands."""
        if not self._drain:
            return value if is_stream(value) else None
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
        self._end(items)

    async def _collect_async(self, items: Any) -> None:
        self._outcome["result"] = []
        async for item in items:
            self._add(item)
            if self._encoder.waiting:
                await self._settle()
        self._end(items)

    def _add(self, item: Any) -> None:
        check_length(self._outcome["result"])
        self._outcome["result"].append(self._encode(item))

    def _end(self, stream: Any) -> None:
        if not self._drain and not self._message.get("surface"):
            try:
                self._outcome["result"] = self._encoder.drained(stream, self._outcome["result"])
            except Exception as error:
                raise _not_read(error) from None

    def _encode(self, value: Any) -> Any:
        try:
            return self._encoder.encode(value)
        except Exception as error:
            raise _not_read(error) from None

    async def _settle(self) -> None:
        try:
            await self._encoder.settle()
        except (Exception, asyncio.CancelledError) as error:
            raise _not_read(error) from None


def _entered(value: Any, manager: Any) -> Any:
    """A stream's `__enter__` need not return it."""
    return manager if value is None and is_stream(manager) else value


def _not_read(error: BaseException) -> Failure:
    """It is not the call's own error, so it must not satisfy an expected one."""
    return unreadable(f"{type(error).__name__}: {error}")


async def _called(step: Callable[[], Any]) -> Any:
    return step()
