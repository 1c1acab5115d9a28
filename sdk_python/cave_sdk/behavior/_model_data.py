"""Copies a model as strict JSON data, without running any code that came with it."""

import math
from typing import Any

from .._arguments import MAX_SAFE_INTEGER
from .._json import canonical
from ._errors import ModelError

_MAX_BYTES = 64 * 1024
_MAX_DEPTH = 64
_TOO_LARGE = "model is larger than 64 KiB as compact JSON."


def model_data(data: object) -> Any:
    # Values are counted on the way, because a few shared lists can stand for billions.
    room = _MAX_BYTES

    def copy(value: Any, place: str, depth: int) -> Any:
        nonlocal room
        room -= 1 + (len(value) if type(value) is str else 0)
        if room < 0:
            raise ModelError(_TOO_LARGE)
        if type(value) not in (list, dict):
            return _scalar(value, place)
        if depth == _MAX_DEPTH:
            raise ModelError(f"model contains itself, or is more than {_MAX_DEPTH} levels deep.")
        if type(value) is list:
            return [copy(item, f"{place}[{i}]", depth + 1) for i, item in enumerate(value)]
        if not all(_is_text(key) for key in value):
            raise _not_json(place)
        return {key: copy(value[key], f"{place}.{key}", depth + 1) for key in sorted(value)}

    copied = copy(data, "model", 0)
    if len(canonical(copied).encode()) > _MAX_BYTES:
        raise ModelError(_TOO_LARGE)
    return copied


def _scalar(value: Any, place: str) -> Any:
    if value is None or type(value) is bool or _is_text(value):
        return value
    if not (type(value) is int or (type(value) is float and math.isfinite(value))):
        raise _not_json(place)
    if abs(value) > MAX_SAFE_INTEGER:
        raise ModelError(f"{place} is past 2^53-1. Use a string.")
    return int(value) if value == int(value) else value


def _is_text(value: object) -> bool:
    return type(value) is str and (value.isascii() or not any("\ud800" <= c <= "\udfff" for c in value))


def _not_json(place: str) -> ModelError:
    return ModelError(f"{place} is not strict JSON data.")
