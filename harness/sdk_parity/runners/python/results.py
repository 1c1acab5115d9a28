"""Turns whatever an SDK returns into the protocol's values, whole."""

import asyncio
import binascii
import datetime
import decimal
import enum
import inspect
import io
import json
import math
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from .arguments import Upload
from .fields import fields_of, is_record, own_fields, package_of, public_fields
from .private import hides_data
from .responses import is_http_response, read_body, wrapped_response
from .run import Failure
from .streams import awaited, check_length, is_async_only, is_future, is_stream, stream_fields, waited

NESTING = 128
SIZE = 32 * 1024 * 1024
"""Characters in a result, each value counting as 16."""

_SPECIAL = frozenset({"$bytes", "$date", "$bigint", "$file", "$object", "$number"})
_URL_LIBRARIES = ("httpx", "httpx2", "yarl", "pydantic", "pydantic_core")


def unreadable(reason: str) -> Failure:
    return Failure("limit", f"the result cannot be read: {reason}. Return its data from a handler")


def _base64(content: Any) -> str:
    return binascii.b2a_base64(content, newline=False).decode()


def _has_text(value: Any) -> bool:
    return any("__str__" in vars(base) for base in type(value).__mro__[:-1])


def _is_url(kind: type) -> bool:
    return any(
        package_of(base) in _URL_LIBRARIES and base.__name__.endswith(("URL", "Url")) for base in kind.__mro__
    )


def _same(one: Any, other: Any) -> bool:
    """Equality of encoded values, in which True is not 1."""
    return bool(one == other) and repr(one) == repr(other)


def _shown(items: list[Any], field: Any) -> bool:
    """Whether the items are that field's own: its elements, keys, values or pairs."""
    if not isinstance(field, dict):
        return _same(items, field)
    views = ([*field], [*field.values()], [list(pair) for pair in field.items()])
    return any(_same(items, view) for view in views)


class _Later:
    """Stands for a value that only an event loop can read."""

    def __init__(self, source: Any, holders: set[int]) -> None:
        self.source, self.holders = source, holders
        self.encoded: Any = None


def filled(encoded: Any) -> Any:
    if isinstance(encoded, _Later):
        return filled(encoded.encoded)
    if isinstance(encoded, dict):
        return {name: filled(item) for name, item in encoded.items()}
    return [filled(item) for item in encoded] if isinstance(encoded, list) else encoded


class Encoder:
    def __init__(self, size: int = SIZE) -> None:
        self._left = size
        self._open: set[int] = set()
        self.waiting: list[_Later] = []
        """The awaitables and async streams in what was encoded, for `settle` to read."""
        self.deferred = False
        """Whether there were any, so that what was encoded must be `filled`."""

    def encode(self, value: Any) -> Any:
        kind = type(value)
        self._left -= 16 + (len(value) if kind is str or kind is bytes else 0)
        if self._left < 0:
            raise Failure("limit", f"the result is larger than the limit of {SIZE >> 20} MiB")
        if kind is str or kind is int or kind is bool or value is None:
            return value
        if kind is float:
            return value if math.isfinite(value) else {"$number": json.dumps(value)}
        if id(value) in self._open:
            raise Failure("limit", f"the result is cyclic: a {kind.__name__} in it holds itself")
        if len(self._open) >= NESTING:
            raise Failure("limit", f"the result is nested deeper than the limit of {NESTING}")
        self._open.add(id(value))
        if kind is list:
            encoded = [self.encode(item) for item in value]
        else:
            encoded = self._members(value) if kind is dict else self._other(value)
        self._open.remove(id(value))
        return encoded

    def _members(self, fields: Mapping[Any, Any]) -> Any:
        members = {
            key if type(key) is str else self._key(key): self.encode(item) for key, item in fields.items()
        }
        if len(members) < len(fields):
            raise Failure("limit", f"the result has keys that JSON cannot tell apart: {list(fields)!r:.200}")
        return {"$object": members} if len(members) == 1 and members.keys() <= _SPECIAL else members

    def _key(self, key: Any) -> str:
        encoded = self.encode(key)
        return encoded if isinstance(encoded, str) else json.dumps(encoded)

    def _other(self, value: Any) -> Any:
        match value:
            case enum.Enum():
                return self.encode(value.value)
            case str():
                return self._beside(value, "value", str.__str__(value))
            case int():
                return self._beside(value, "value", int(value))
            case float():
                return self._beside(value, "value", self.encode(float(value)))
            case bytes() | bytearray() | memoryview():
                return self._beside(value, "value", {"$bytes": _base64(value)})
            case Upload():
                return {"$file": {"name": value[0], "content_type": value[2], "base64": _base64(value[1])}}
            case tuple() if hasattr(value, "_asdict"):
                return self._members(value._asdict() | own_fields(value))
            case Mapping():
                return self._mapping(value)
            case Sequence():
                return self._with_items(value, own_fields(value), [self.encode(item) for item in value])
            case Set():
                items = sorted(map(self.encode, value), key=lambda item: json.dumps(item, ensure_ascii=False))
                return self._with_items(value, own_fields(value), items)
            case datetime.date():
                return {"$date": value.isoformat()}
            case datetime.time():
                return value.isoformat()
            case datetime.timedelta():
                return value.total_seconds()
            case decimal.Decimal():
                return {"$number": str(value)}
            case uuid.UUID() | os.PathLike():
                return str(value)
            case io.IOBase():
                return self.encode(value.read())
            case BaseException():
                return self._members({"message": str(value), **public_fields(value)})
        return self._instance(value)

    def _instance(self, value: Any) -> Any:
        kind = type(value)
        if getattr(value, "__pydantic_root_model__", False) is True:
            return self.encode(value.root)
        if is_http_response(value):
            return self._members({"status": value.status_code, "body": read_body(value)})
        if _is_url(kind):
            return str(value)
        if (
            hasattr(kind, "get_secret_value")
            and "pydantic" in map(package_of, kind.__mro__)
            and not is_record(value)
        ):
            return self.encode(value.get_secret_value())
        streams = is_stream(value)
        if is_async_only(value) if streams else inspect.isawaitable(value):
            self.deferred = True
            self.waiting.append(_Later(value, set(self._open)))
            return self.waiting[-1]
        if streams:
            return self.drained(value, self._items(value))
        if is_future(value):
            return self.encode(waited(value))
        fields = fields_of(value)
        if (response := wrapped_response(fields)) is not None:
            return self.encode(response)
        if fields or is_record(value):
            return self._members(fields)
        # With no public field, its text is all that tells it from another.
        text = str(value) if _has_text(value) else None
        if hides_data(value, text):
            raise unreadable(f"a {kind.__name__} has no public field, and keeps its data private")
        return {} if text is None else text

    def _mapping(self, value: Mapping[Any, Any]) -> Any:
        encoded = self._members(value)
        fields = own_fields(value)
        if not fields:
            return encoded
        entries = encoded["$object"] if encoded.keys() == {"$object"} else encoded
        added = {}
        for name, item in fields.items():
            if name in entries and (item is value[name] or item is getattr(type(value), name, ...)):
                continue  # The entry itself, or the class's default for it.
            field = self.encode(item)
            if name in entries and not _same(field, entries[name]):
                raise unreadable(f'the key and the attribute "{name}" of a {type(value).__name__} differ')
            if name not in entries and not _same(field, encoded):  # Else it keeps the entries.
                added[name] = field
        return entries | added if added else encoded

    def _items(self, stream: Iterable[Any]) -> list[Any]:
        items: list[Any] = []
        for item in stream:
            check_length(items)
            items.append(self.encode(item))
        return items

    def drained(self, stream: Any, items: list[Any]) -> Any:
        """The encoded items of a stream that has ended, with any data that it has beside them."""
        return self._with_items(stream, stream_fields(stream), items)

    def _with_items(self, value: Any, fields: Mapping[str, Any], items: list[Any]) -> Any:
        if not fields:
            return items
        members = self._members(fields)
        if any(_shown(items, field) for field in members.values()):
            return items if len(members) == 1 and _same(items, *members.values()) else members
        return members if _shown(items, members) else self._joined(value, members, "items", items)

    def _beside(self, value: Any, name: str, encoded: Any) -> Any:
        members = self._members(own_fields(value))
        if all(_same(encoded, field) for field in members.values()):
            return encoded
        return self._joined(value, members, name, encoded)

    def _joined(self, value: Any, members: dict[str, Any], name: str, encoded: Any) -> Any:
        if not _same(members.get(name, encoded), encoded):
            raise unreadable(f'a {type(value).__name__} has a field "{name}" that is not its own {name}')
        return members | {name: encoded}

    async def settle(self) -> None:
        """All at once, since one may end only when another has been read."""
        waiting, self.waiting = self.waiting, []
        if waiting:
            await asyncio.gather(*map(self._settle, waiting))

    async def _settle(self, later: _Later) -> None:
        source = later.source
        if is_stream(source):
            items: list[Any] = []
            async for item in source:
                check_length(items)
                self._open = set(later.holders)
                items.append(self.encode(item))
                await self.settle()
            self._open = set(later.holders)
            later.encoded = self.drained(source, items)
        else:
            value = await awaited(source)
            self._open = set(later.holders)
            later.encoded = self.encode(value)
        await self.settle()
        self._open = set()
