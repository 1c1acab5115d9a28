"""JSON values as the engine sees them: missing is not null, and `true` is not `1`."""

import enum
import re
from typing import Any, Final, TypeGuard

from .._arguments import MAX_SAFE_INTEGER

_POINTER = re.compile(r"(/([^/~]|~[01])*)*")
_INDEX = re.compile(r"0|[1-9][0-9]{0,14}")


class Missing(enum.Enum):
    MISSING = enum.auto()


MISSING: Final = Missing.MISSING


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_exact(value: object) -> bool:
    """Whether it is free of numbers so large that reading them as doubles may have changed them."""
    if isinstance(value, dict | list):
        return all(map(is_exact, value.values() if isinstance(value, dict) else value))
    return not is_number(value) or abs(value) <= MAX_SAFE_INTEGER


def same(left: object, right: object) -> bool:
    """Strict JSON equality: `1` is `1.0`, and the order of keys does not count."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and left == right


def is_pointer(text: str) -> bool:
    return _POINTER.fullmatch(text) is not None


def join_pointer(pointer: str, *keys: str | int) -> str:
    return pointer + "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in keys)


def pointer_keys(pointer: str) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


def resolve_pointer(value: Any, pointer: str) -> Any:
    """What a valid JSON Pointer names in `value`, or `MISSING`."""
    for key in pointer_keys(pointer):
        value = member(value, key)
    return value


def member(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return value.get(key, MISSING)
    if isinstance(value, list) and _INDEX.fullmatch(key) and int(key) < len(value):
        return value[int(key)]
    return MISSING
