"""Makes the calls of a case as a user's program would, and takes each outcome to its end."""

import asyncio
import contextlib
import copy
import inspect
import io
import time
from collections.abc import Iterator, Mapping
from typing import Any

from . import errors, loops
from .adapter import Adapter
from .arguments import copied, decode
from .dump import Dumper, Place, awaited, is_awaitable, iteration_of, unreadable
from .fields import is_model, layout_of, stored_in
from .methods import is_for_a_loop, named_for, public_names
from .responses import is_library, status_of
from .run import Failure, Message, Run

_RAISED = (Exception, asyncio.CancelledError, SystemExit)
_ABSENT = object()


class Calls:
    def __init__(self, adapter: Adapter, message: Message) -> None:
        self._adapter, self._message = adapter, message
        self._client: Any = None
        self._method: Any = None
        self._given: list[object] = []
        self._kept: dict[str, Any] = {}
        self._arguments: list[tuple[object, object]] = []
        """Each as it was passed, with a copy."""
        self.seen: Message = {"outcomes": []}

    def perform(self) -> None:
        loops.drive(self._perform())

    def finish(self) -> bool:
        """Lets go of the client, and says whether that is for its class to notice."""
        self.seen["changed"] = any(passed != before for passed, before in self._arguments)
        self.seen["client"] = type(self._client).__name__
        has_finalizer = hasattr(type(self._client), "__del__")
        self._client = self._method = None
        self._given, self._kept, self._arguments = [], {}, []
        return has_finalizer

    async def _perform(self) -> None:
        try:
            await self._build()
            for number, call in enumerate(self._message["calls"]):
                if not await self._call(number, call):
                    break
        except Failure as failure:
            self.seen["problem"] = failure.problem
        except _RAISED as error:
            self.seen["outcomes"] = [{"error": self._describe(error, {})}]
        self.seen["done_ms"] = Run.active.elapsed_ms
        Run.active.phase = "late"

    async def _build(self) -> None:
        self._given = [decode(self._message["config"])]
        try:
            client = self._adapter.client(self._given[0])
        except RuntimeError as error:
            if "no running event loop" not in str(error):
                raise
            await loops.enter()
            self._given = [decode(self._message["config"])]
            client = self._adapter.client(self._given[0])
        self._client = await awaited(client) if inspect.isawaitable(client) else client

    async def _call(self, number: int, call: Message) -> bool:
        """Whether the next call can follow."""
        if "wait_ms" in call:
            seconds = call["wait_ms"] / 1000
            await asyncio.sleep(seconds) if loops.is_running() else time.sleep(seconds)
            return True
        outcome: Message = {}
        try:
            value = await (self._handle(call) if "handler" in call else self._follow(number, call, outcome))
            if type(value) is not dict and is_awaitable(value):
                outcome["awaited"] = outcome.get("awaited") or inspect.isawaitable(value)
                value = await awaited(value)
            if "as" in call:
                self._kept[call["as"]] = value
                return True
            await self._take(value, call, outcome)
        except _RAISED as error:
            outcome["error"] = self._describe(error, call)
        self.seen["outcomes"].append(outcome)
        return "as" not in call

    def _root(self) -> Any:
        return self._client

    def _passed(self, value: Any) -> Any:
        decoded = decode(value)
        if decoded:
            self._arguments.append((decoded, copied(decoded)))
        return decoded

    async def _handle(self, call: Message) -> Any:
        self._note(self._adapter.handlers[call["handler"]])
        if is_for_a_loop(type(self._client), ""):
            await loops.enter()
        args, keywords = self._passed(call.get("args", [])), self._passed(call.get("input", {}))
        # A handler may take its input apart, which is no change by the SDK.
        return self._method(self._root(), copy.copy(keywords), *args)

    async def _follow(self, number: int, call: Message, outcome: Message) -> Any:
        value = self._kept[call["on"]] if "on" in call else self._root()
        holders: list[object] = []
        name = ""
        for step in call["steps"]:
            if is_awaitable(value) and not _can_take(value, step):
                outcome["awaited"] = True
                value = await awaited(value)
            if "get" in step:
                holders.append(value)
                name, value = _member(value, step["get"])
                if value is _ABSENT:
                    raise _missing(f"a {type(holders[-1]).__name__} has no such member", number, holders)
            elif "index" in step:
                value = value[decode(step["index"])]
            elif callable(value):
                if any(is_for_a_loop(each.__class__, name) for each in (self._client, *holders[-1:])):
                    await loops.enter()
                value = self._invoke(value, step["call"])
            else:
                raise _missing(f"it holds a {type(value).__name__}", number, holders)
        return value

    def _note(self, method: object) -> None:
        """What the client holds before its first call is its own. What it takes in later may be a result."""
        if self._method is None:
            self._given += [self._client, *getattr(self._client, "__dict__", {}).values()]
        self._method = method

    def _invoke(self, method: Any, arguments: Message) -> Any:
        self._note(method)
        args, keywords = self._passed(arguments.get("args", [])), self._passed(arguments.get("keywords", {}))
        return method(*args, **named_for(method, keywords))

    async def _take(self, value: Any, call: Message, outcome: Message) -> None:
        if type(value) is dict or not (method := self._way_in(value)):
            await self._read(value, call, outcome)
            return
        async with contextlib.AsyncExitStack() as stack:
            if method == "__enter__":
                entered = stack.enter_context(value)
            else:
                outcome["awaited"] = True
                await loops.enter()
                entered = await stack.enter_async_context(value)
            await self._read(value if entered is None else entered, call, outcome)

    def _way_in(self, value: Any) -> str | None:
        """The method that enters it, if it is a stream or is only there to be entered."""
        kind = type(value)
        names = ("__aenter__", "__enter__") if loops.is_running() else ("__enter__", "__aenter__")
        method = next((name for name in names if hasattr(kind, name)), None)
        is_readable = isinstance(value, io.IOBase | Mapping | memoryview) or status_of(value) is not None
        if method is None or is_readable or value is self._client:
            return None
        if iteration_of(kind) or is_library(kind):
            return method
        shown = (item for item in stored_in(value).public.values() if not callable(item))
        has_data = any(all(item is not each for each in self._given) for item in shown)
        return None if has_data or is_model(kind) or layout_of(kind).properties else method

    async def _read(self, value: Any, call: Message, outcome: Message) -> None:
        dumper = Dumper(self._given)
        if hasattr(type(value), "__aiter__") and not isinstance(value, Iterator):
            outcome["awaited"] = outcome.get("awaited") or iteration_of(type(value)) == "__aiter__"
        if call.get("drain"):
            await _drain(value, dumper, outcome)
        else:
            try:
                outcome["result"] = dumper.dump(value, Place())
            except _RAISED as error:
                raise unreadable(error) from None
        await dumper.settle()
        if dumper.broke is not None:
            raise dumper.broke

    def _describe(self, error: BaseException, call: Message) -> Message:
        owner = errors.Owner(self._adapter.client, self._client, self._method, is_handler="handler" in call)
        return errors.describe(error, owner, self._given)


async def _drain(value: Any, dumper: Dumper, outcome: Message) -> None:
    source = value.auto_paging_iter() if hasattr(type(value), "auto_paging_iter") else value
    method = iteration_of(type(source))
    if method is None or isinstance(source, str | bytes | Mapping):
        kind = type(value).__name__
        raise Failure("missing", f'"drain" needs something to iterate, and the call returned a {kind}')
    if method == "__aiter__":
        await loops.enter()
    outcome["result"] = []
    try:
        items = iter(source) if method == "__iter__" else aiter(source)
        await dumper.collect(items, method, outcome["result"], Place((value,)))
    except _RAISED as error:
        dumper.broke = error


def _member(holder: object, names: list[str]) -> tuple[str, Any]:
    for name in names:
        try:
            return name, getattr(holder, name)
        except AttributeError as error:
            if hasattr(type(holder), name) and error.name != name:
                raise  # The property is there, and has broken down.
    return "", _ABSENT


def _can_take(value: object, step: Message) -> bool:
    if "get" in step:
        return any(hasattr(value, name) for name in step["get"])
    return hasattr(type(value), "__getitem__") if "index" in step else callable(value)


def _missing(message: str, number: int, holders: list[object]) -> Failure:
    return Failure("missing", message, call=number, members=[public_names(each) for each in holders])
