"""Strict JSON in both directions, with the same limits as the TypeScript SDK."""

import hashlib
import json
import math
from collections.abc import Mapping
from typing import Any, NoReturn

import rfc8785

from . import _arguments as check
from ._errors import InvalidArgumentError

_MAX_DEPTH = 200
# CPython converts no integer of more than 4300 digits to or from text.
_INTEGER_LIMIT: int = 10**4300


def plain(value: object, name: str) -> Any:
    """A copy of the caller's data, made only of what JSON can hold."""
    return _copy(value, name, depth=0, hashed=False)


def plain_object(value: object, name: str) -> dict[str, Any]:
    copy: dict[str, Any] = plain(check.mapping(value, name), name)
    return copy


def hashable(value: object, name: str) -> Any:
    """Like `plain`, but held to what RFC 8785 can represent."""
    return _copy(value, name, depth=0, hashed=True)


def present(fields: Mapping[str, object]) -> dict[str, Any]:
    """The fields that have a value. `0`, `False`, `""` and `[]` are values."""
    return {key: value for key, value in fields.items() if value is not None}


def canonical(value: Any) -> str:
    """The RFC 8785 form of a value that has been through `hashable`."""
    return rfc8785.dumps(value).decode()


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()


def decode(content: bytes) -> Any:
    """Raises `ValueError` for anything but strict JSON in UTF-8."""
    try:
        value = json.loads(content.decode(), parse_float=_parse_float, parse_constant=_refuse_constant)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if content.count(b"[") + content.count(b"{") > _MAX_DEPTH and _too_deep(value, 0):
        raise ValueError("nested too deeply")
    return value


def _copy(value: object, name: str, *, depth: int, hashed: bool) -> Any:
    if isinstance(value, str):
        return check.string(value, name)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return _number(value, name, hashed=hashed)
    if not isinstance(value, list | tuple | Mapping):
        raise check.refusal(name, "JSON data throughout", value)
    if depth == _MAX_DEPTH:
        raise InvalidArgumentError(f"{name} contains itself, or is more than {_MAX_DEPTH} levels deep.")
    if isinstance(value, Mapping):
        return {
            check.string(key, f"Each key in {name}"): _copy(item, name, depth=depth + 1, hashed=hashed)
            for key, item in value.items()
        }
    return [_copy(item, name, depth=depth + 1, hashed=hashed) for item in value]


def _number(value: float, name: str, *, hashed: bool) -> float:
    if not (math.isfinite(value) if isinstance(value, float) else abs(value) < _INTEGER_LIMIT):
        raise check.refusal(name, "JSON data throughout", value)
    # Floats are held to this too: JavaScript cannot tell 1e16 from an integer that was rounded to it.
    if hashed and abs(value) > check.MAX_SAFE_INTEGER:
        raise InvalidArgumentError(
            f"{name} holds {check.describe(value)}, which is past 2^53-1 and cannot be hashed. Use a string."
        )
    return value


def _parse_float(text: str) -> float:
    value = float(text)
    if math.isinf(value):
        raise ValueError("a number is out of range")
    return value


def _refuse_constant(text: str) -> NoReturn:
    raise ValueError(f"{text} is not JSON")


def _too_deep(value: object, depth: int) -> bool:
    if not isinstance(value, list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == _MAX_DEPTH or any(_too_deep(item, depth + 1) for item in items)
