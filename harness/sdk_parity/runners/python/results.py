"""Turns whatever an SDK returns into the protocol's values, whole."""

import binascii
import dataclasses
import datetime
import decimal
import enum
import functools
import io
import json
import math
import os
import types
import uuid
from collections.abc import Container, Iterator, Mapping, Sequence, Set
from typing import Any

from .arguments import Upload
from .run import Failure

NESTING = 128
SIZE = 32 * 1024 * 1024
"""Characters in a result, each value counting as 16."""

_SPECIAL = frozenset({"$bytes", "$date", "$bigint", "$file", "$object", "$number"})
_PYDANTIC_MEMBERS = ("model_computed_fields", "model_extra", "model_fields", "model_fields_set")


def _base64(content: Any) -> str:
    return binascii.b2a_base64(content, newline=False).decode()


@functools.lru_cache(maxsize=1024)
def _class_fields(kind: type) -> list[str]:
    """The public slots, properties and default values of a class. Names in capitals are its constants."""
    found: dict[str, Any] = {}
    for base in reversed(kind.__mro__[:-1]):
        if base.__module__ != "builtins":
            found |= vars(base)
    readable = (property, functools.cached_property, types.MemberDescriptorType)
    default = (str, int, float, type(None), enum.Enum)
    return [
        name
        for name, member in found.items()
        if name[0] != "_"
        and (isinstance(member, readable) or (isinstance(member, default) and not name.isupper()))
    ]


def public_fields(value: Any) -> dict[str, Any]:
    fields = {name: item for name, item in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    return _with_class_fields(value, fields)


def _with_class_fields(value: Any, fields: dict[str, Any], skip: Container[str] = ()) -> dict[str, Any]:
    for name in _class_fields(type(value)):  # type: ignore[arg-type]
        if name in skip:
            continue
        try:
            fields[name] = getattr(value, name)
        except Exception:
            continue  # An unset slot, or a property with nothing to give.
    return {name: item for name, item in fields.items() if not _is_function(item)}


def _is_function(value: Any) -> bool:
    return callable(value) and (isinstance(value, type | functools.partial) or hasattr(value, "__qualname__"))


def _model_fields(model: Any) -> dict[str, Any]:
    """A pydantic model by its wire names. A field that was never set counts if its default is a value."""
    kind = type(model)
    declared = getattr(kind, "model_fields", None) or kind.__fields__
    given = (
        model.__pydantic_fields_set__ if hasattr(model, "__pydantic_fields_set__") else model.__fields_set__
    )
    fields = {}
    for name, item in (vars(model) | (getattr(model, "__pydantic_extra__", None) or {})).items():
        field = declared.get(name)
        if (
            name in given
            or (field is None and name[0] != "_")
            or (field and item is not None and not _is_unset(item))
        ):
            alias = field and (getattr(field, "serialization_alias", None) or field.alias)
            fields[alias or name] = item
    computed = getattr(kind, "model_computed_fields", {})
    fields |= {field.alias or name: getattr(model, name) for name, field in computed.items()}
    return _with_class_fields(model, {}, skip={*declared, *computed, *_PYDANTIC_MEMBERS}) | fields


def _is_unset(value: Any) -> bool:
    return type(value).__name__.lstrip("_") in ("Unset", "UnsetType", "NotGiven")


def is_record(value: Any) -> bool:
    """Whether it is named fields, whatever iterating it does: that gives keys, pairs or a refusal."""
    kind = type(value)
    return _is_model(kind) or hasattr(kind, "to_dict") or _is_keyed(kind)


def _is_model(kind: type) -> bool:
    return hasattr(kind, "__pydantic_fields_set__") or hasattr(kind, "__fields_set__")


def _is_keyed(kind: type) -> bool:
    return callable(getattr(kind, "keys", None)) and hasattr(kind, "__getitem__")


def fields_of(value: Any) -> Mapping[Any, Any]:
    kind = type(value)
    if _is_model(kind):
        return _model_fields(value)
    if (
        not dataclasses.is_dataclass(kind)
        and not hasattr(kind, "__attrs_attrs__")
        and hasattr(kind, "to_dict")
    ):
        return dict(value.to_dict())
    fields = public_fields(value) | (dict(value) if _is_keyed(kind) else {})
    return {name: item for name, item in fields.items() if not _is_unset(item)}


def _has_text(value: Any) -> bool:
    return any("__str__" in vars(base) for base in type(value).__mro__[:-1])


def is_http_response(value: Any) -> bool:
    return hasattr(type(value), "raise_for_status") and hasattr(value, "status_code")


def _wrapped_response(fields: Mapping[Any, Any]) -> Any:
    """The HTTP response among the fields, if the others only repeat it: a download's wrapper is one."""
    response = next((item for item in fields.values() if is_http_response(item)), None)
    if response is None or len(fields) == 1:
        return None
    others = ((name, item) for name, item in fields.items() if item is not response)
    return response if all(getattr(response, str(name), ...) == item for name, item in others) else None


class Encoder:
    def __init__(self, size: int = SIZE) -> None:
        self._left = size
        self._open: set[int] = set()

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
                return str.__str__(value)
            case int():
                return int(value)
            case float():
                return self.encode(float(value))
            case bytes() | bytearray() | memoryview():
                return {"$bytes": _base64(value)}
            case Upload():
                return {"$file": {"name": value[0], "content_type": value[2], "base64": _base64(value[1])}}
            case tuple() if hasattr(value, "_asdict"):
                return self._members(value._asdict())
            case Mapping():
                return self._members(value)
            case Sequence() | Iterator() if not isinstance(value, io.IOBase):
                return [self.encode(item) for item in value]
            case Set():
                return sorted(map(self.encode, value), key=lambda item: json.dumps(item, ensure_ascii=False))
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
        if getattr(value, "__pydantic_root_model__", False):
            return self.encode(value.root)
        if is_http_response(value):
            return self._members({"status": value.status_code, "body": value.content})
        if type(value).__name__.endswith(("URL", "Url")):
            return str(value)
        fields = fields_of(value)
        if (response := _wrapped_response(fields)) is not None:
            return self.encode(response)
        if not fields and _has_text(value) and not is_record(value):
            return str(value)  # With no public field, its text is all that tells it from another.
        return self._members(fields)
