"""Writes down whatever an SDK returns as it is. The judge decides what in it is data."""

import asyncio
import contextlib
import dataclasses
import email.message
import functools
import inspect
import io
import json
import types
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, MappingView, Sequence, Set
from concurrent.futures import Future
from typing import Any, NamedTuple

from . import loops
from .fields import Stored, entries_of, is_model, layout_of, stored_in
from .responses import is_library, package_of, read_body, status_of
from .run import Failure, Message, NoRequests, Run
from .scalars import NO_SCALAR, scalar, unwrapped

NESTING = 128
SIZE = 32 * 1024 * 1024
"""Characters in a result, each value counting as 16."""
STREAM_ITEMS = 100_000

_WORDS = {"$bytes", "$date", "$bigint", "$file", "$object", "$number"}
_WORDS |= {"$skipped", "$response", "$awaitable", "$instance"}
_PLAIN = (str, int, bool, type(None))
_EMPTY: tuple[object, ...] = ({}, [])


class Place(NamedTuple):
    """Where in the result a value stands."""

    holders: tuple[Any, ...] = ()
    is_private: bool = False
    is_inert: bool = False
    """Nothing here is iterated, awaited or read from a connection."""
    owner: tuple[Message, str] | None = None
    """The properties, and the name among them, of the property that gave it."""


def skipped(what: str) -> Message:
    return {"$skipped": what}


def unreadable(error: BaseException) -> Failure:
    """It is not the call's own error, so it must not satisfy an expected one."""
    reason = f"{type(error).__name__}: {error}"
    return Failure("limit", f"the result cannot be read: {reason}. Return its data from a handler")


def is_awaitable(value: object) -> bool:
    return hasattr(type(value), "__await__") or isinstance(value, Future) or inspect.isawaitable(value)


async def awaited(value: Any) -> Any:
    if isinstance(value, Future) and not loops.is_running():
        return value.result()
    await loops.enter()
    return await (asyncio.wrap_future(value) if isinstance(value, Future) else value)


def iteration_of(kind: type) -> str | None:
    """The method by which a caller would iterate it. Every pydantic model has one that gives its fields."""
    names = ("__aiter__", "__iter__") if loops.is_running() else ("__iter__", "__aiter__")
    methods = ((name, getattr(kind, name, None)) for name in names)
    return next((name for name, method in methods if method and package_of(method) != "pydantic"), None)


def _is_function(value: object) -> bool:
    return inspect.isroutine(value) or isinstance(value, type | functools.partial)


def _is_record(kind: type) -> bool:
    return is_model(kind) or dataclasses.is_dataclass(kind) or kind is types.SimpleNamespace


def _has_text(kind: type) -> bool:
    return any("__str__" in vars(base) for base in kind.__mro__[:-1]) and not is_model(kind)


def _library_entries(value: Any) -> dict[Any, Any]:
    """A mapping that answers to any case holds headers."""
    keys = list(value.keys())
    if isinstance(value, dict) or not all(isinstance(key, str) and key.swapcase() in value for key in keys):
        return {key: value[key] for key in keys}
    headers: dict[str, list[str]] = {}
    for name, text in value.items():
        headers.setdefault(name.lower(), []).append(text)
    return {name: texts[0] if len(texts) == 1 else ", ".join(texts) for name, texts in headers.items()}


class Dumper:
    def __init__(self, given: Sequence[object], size: int = SIZE) -> None:
        self._given = given
        """The config, the client and what that holds."""
        self._left = size
        self._later: list[Callable[[], Awaitable[None]]] = []
        self.broke: BaseException | None = None
        """The error with which the result itself, as a stream, broke off."""

    def dump(self, value: Any, place: Place) -> Any:
        kind = type(value)
        self._left -= 16 + (len(value) if kind is str or kind is bytes else 0)
        if self._left < 0:
            raise Failure("limit", f"the result is larger than the limit of {SIZE >> 20} MiB")
        if kind in _PLAIN:
            return value
        if kind is float:
            return scalar(value)
        for holder in place.holders:
            if holder is value:
                return skipped("cycle")
        if len(place.holders) >= NESTING:
            raise Failure("limit", f"the result is nested deeper than the limit of {NESTING}")
        inside = Place((*place.holders, value), *place[1:])
        if kind is list or kind is tuple:
            return [self.dump(item, inside) for item in value]
        if kind is dict:
            return (
                skipped("client") if place.holders and value is self._given[0] else self.object(value, inside)
            )
        return self._other(value, place, inside)

    def object(self, fields: Mapping[Any, Any], inside: Place) -> Message:
        members = self._members(fields, inside)
        return {"$object": members} if len(members) == 1 and members.keys() <= _WORDS else members

    def _members(self, fields: Mapping[Any, Any], inside: Place) -> Message:
        members = {
            key if type(key) is str else self._key(key, inside): self.dump(item, inside)
            for key, item in fields.items()
        }
        if len(members) < len(fields):
            raise Failure("limit", f"the result has keys that JSON cannot tell apart: {list(fields)!r:.200}")
        return members

    def _key(self, key: Any, inside: Place) -> str:
        dumped = self.dump(key, inside)
        return dumped if isinstance(dumped, str) else json.dumps(dumped)

    def _other(self, value: Any, place: Place, inside: Place) -> Any:
        kind = type(value)
        if (inner := unwrapped(value)) is not value:
            return self.dump(inner, place)
        if (single := scalar(value)) is not NO_SCALAR:
            return self._single(value, single, inside)
        if _is_function(value):
            return skipped("function")
        if is_library(kind) and (plain := self._container(value, inside)) is not None:
            return plain
        if place.holders and any(value is each for each in self._given):
            return skipped("client")
        if place.is_private and not _is_record(kind) and not isinstance(value, dict | list | tuple):
            return skipped("machinery")
        return self._live(value, inside)

    def _single(self, value: Any, single: Any, inside: Place) -> Any:
        if is_library(type(value)) or not isinstance(value, str | int | float | bytes):
            return single
        body = self._describe(value, {}, stored_in(value), inside)
        return (
            {"$instance": body | {"value": single}} if body.keys() & {"attributes", "properties"} else single
        )

    def _container(self, value: Any, inside: Place) -> Any:
        if isinstance(value, Mapping | email.message.Message):
            return self.object(_library_entries(value), inside)
        if isinstance(value, Sequence | Set | MappingView) and not hasattr(value, "_asdict"):
            return self._elements(value, inside)
        return None

    def _elements(self, value: Any, inside: Place) -> list[Any]:
        items = [self.dump(item, inside) for item in value]
        if isinstance(value, Set) and not isinstance(value, MappingView):
            items.sort(key=lambda item: json.dumps(item, ensure_ascii=False))
        return items

    def _live(self, value: Any, inside: Place) -> Any:
        kind = type(value)
        if inside.is_inert and isinstance(value, BaseException):
            return skipped("machinery")
        if (status := status_of(value)) is not None:
            return {"$response": self._response(value, status, inside)}
        if inside.is_inert and (
            is_awaitable(value) or isinstance(value, io.IOBase | Iterator | AsyncIterator)
        ):
            return skipped("machinery")
        if is_awaitable(value):
            node: Message = {"$awaitable": None}
            self._defer(lambda: self._await(value, node, inside), inside)
            return node
        if isinstance(value, io.IOBase):
            return (
                skipped("machinery")
                if value.closed or not value.readable()
                else self.dump(value.read(), inside)
            )
        is_value = _is_record(kind) or isinstance(value, BaseException | tuple | Iterator | AsyncIterator)
        if is_value or not is_library(kind):
            return {"$instance": self._instance(value, inside)}
        if _has_text(kind):
            return {"$instance": {"class": kind.__name__, "text": str(value)}}
        return skipped("machinery")

    def _response(self, response: Any, status: int, inside: Place) -> Message:
        node: Message = {"status": status}
        body = None if inside.is_inert else read_body(response)

        async def read() -> None:
            with contextlib.suppress(Exception):
                node["body"] = self.dump(await body, inside)  # type: ignore[misc]

        if isinstance(body, bytes):
            node["body"] = self.dump(body, inside)
        elif body is not None:
            self._defer(read, inside)
        return node

    async def _await(self, value: Any, node: Message, inside: Place) -> None:
        node["$awaitable"] = self.dump(await awaited(value), inside)

    def _instance(self, value: Any, inside: Place) -> Message:
        kind, stored, body = type(value), stored_in(value), dict[str, Any]()
        entries = None if is_model(kind) else entries_of(value, stored.private)
        if entries is not None:
            body["entries"] = self._members(entries, inside)
        elif isinstance(value, list | tuple | set | frozenset):
            body["items"] = self._elements(value, inside)
        elif not inside.is_inert and (method := iteration_of(kind)):
            steps = self._iterate(value, method, body, stored, inside)
            if method == "__iter__":
                next(steps.__await__(), None)  # With nothing to await, one step takes it to its end.
            else:
                self._defer(lambda: steps, inside)
            return body
        return self._describe(value, body, stored, inside)

    async def _iterate(self, value: Any, method: str, body: Message, stored: Stored, inside: Place) -> None:
        items: list[Any] = []
        body.update(items=items, stream=True)
        try:
            with NoRequests() if _is_page(value, stored) else contextlib.nullcontext():
                if (source := _opened(value, method)) is None:
                    body.clear()
                else:
                    await self.collect(source, method, items, inside)
        except (Exception, asyncio.CancelledError) as error:
            if len(inside.holders) > 1:
                raise
            self.broke = error
        self._describe(value, body, stored_in(value), inside)

    async def collect(self, source: Any, method: str, items: list[Any], inside: Place) -> None:
        if method == "__iter__":
            for item in _Steps(source):
                self._add(item, items, inside)
            return
        async for item in _Steps(source):
            self._add(item, items, inside)
            if len(inside.holders) == 1:
                await self.settle()  # An item may be readable only until the next is taken.

    def _add(self, item: Any, items: list[Any], inside: Place) -> None:
        if len(items) == STREAM_ITEMS:
            raise Failure(
                "limit", f"the stream has more than the limit of {STREAM_ITEMS} items: does it ever end?"
            )
        try:
            items.append(self.dump(item, inside))
        except Exception as error:
            raise unreadable(error) from None

    def _describe(self, value: Any, body: Message, stored: Stored, inside: Place) -> Message:
        kind = type(value)
        body["class"] = kind.__name__
        if body.get("stream") and is_library(kind):
            return body
        attributes = (
            {"message": str(value), **stored.public} if isinstance(value, BaseException) else stored.public
        )
        views = _streams_among(attributes) if body.get("stream") else {}
        parts = {
            "attributes": self._members({k: v for k, v in attributes.items() if k not in views}, inside)
            | views,
            "properties": self.properties(value, stored, inside, is_stream=bool(body.get("stream"))),
            "aliases": layout_of(kind).aliases,
            "unset": stored.unset,
            "private": self._members(stored.private, inside._replace(is_private=True)),
        }
        body |= {name: part for name, part in parts.items() if part not in _EMPTY}
        if "entries" not in body and not is_model(kind) and callable(getattr(kind, "to_dict", None)):
            with contextlib.suppress(Exception), NoRequests():
                body["exported"] = self.dump(value.to_dict(), inside._replace(is_inert=True))
        if not parts["attributes"] and not parts["properties"] and _has_text(kind):
            body["text"] = str(value)
        return body

    def properties(self, value: Any, stored: Stored, inside: Place, *, is_stream: bool = False) -> Message:
        found: Message = {}
        for name in layout_of(type(value)).properties:
            if name in stored.public:
                continue
            with contextlib.suppress(Exception), NoRequests() as block:
                item = getattr(value, name)
                views = _streams_among({name: item}) if is_stream else {}
                found[name] = views.get(name) or self.dump(item, inside._replace(owner=(found, name)))
            if block.stopped:
                found[name] = skipped("request")
        return found

    def _defer(self, work: Callable[[], Awaitable[None]], inside: Place) -> None:
        """Only an event loop can read it. What a property gave is still read as a property is."""

        async def as_property(properties: Message, name: str) -> None:
            try:
                with NoRequests() as block:
                    await work()
            except Exception:
                properties.pop(name, None)
            if block.stopped:
                properties[name] = skipped("request")

        self._later.append(functools.partial(as_property, *inside.owner) if inside.owner else work)

    async def settle(self) -> None:
        """All at once, since one may end only when another has been read."""
        while self._later:
            await loops.enter()
            later, self._later = self._later, []
            try:
                await (later[0]() if len(later) == 1 else asyncio.gather(*(work() for work in later)))
            except (Exception, asyncio.CancelledError) as error:
                raise unreadable(error) from None


class _Steps:
    """An iterator need not be iterable itself."""

    def __init__(self, source: Any) -> None:
        self._source = source

    def __iter__(self) -> Any:
        return self._source

    __aiter__ = __iter__


def _opened(value: Any, method: str) -> Any:
    """Its iterator, or None if it refuses to be iterated."""
    try:
        return iter(value) if method == "__iter__" else aiter(value)
    except (TypeError, NotImplementedError):
        return None


def _is_page(value: object, stored: Stored) -> bool:
    """It already shows a list, so that iterating it past that list would fetch the next page."""
    if isinstance(value, Iterator | AsyncIterator) or not Run.active.requests:
        return False
    behind_properties = (stored.private.get(f"_{name}") for name in layout_of(type(value)).properties)
    return any(isinstance(item, list | tuple) for item in (*stored.public.values(), *behind_properties))


def _streams_among(fields: Mapping[str, object]) -> Message:
    """A stream within a stream is its source, or another view of the same items."""
    streams = (name for name, item in fields.items() if isinstance(item, Iterator | AsyncIterator))
    return {name: skipped("machinery") for name in streams if status_of(fields[name]) is None}
