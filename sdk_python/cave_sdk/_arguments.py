"""Run-time checks of arguments. Each returns the value in its normal form, or raises."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeGuard, TypeVar

from ._errors import InvalidArgumentError

T = TypeVar("T")
S = TypeVar("S", bound=str)

MAX_SAFE_INTEGER = 2**53 - 1
# The longest delay that a JavaScript timer can hold.
_MAX_TIMEOUT_MS = 2**31 - 1
_WHITE_SPACE = " \t\n\v\f\r"
_SURROGATE = re.compile("[\ud800-\udfff]")


def refusal(name: str, wanted: str, value: object) -> InvalidArgumentError:
    return InvalidArgumentError(f"{name} must be {wanted}, not {describe(value)}.")


def describe(value: object) -> str:
    if isinstance(value, str):
        return json.dumps(value if len(value) <= 60 else f"{value[:60]}...")
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge integer"
    if value is None or isinstance(value, int | float):
        return repr(value)
    return f"a value of type {type(value).__name__}"


def trim(text: str) -> str:
    return text.strip(_WHITE_SPACE)


def is_non_blank(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and trim(value) != ""


def as_integer(value: object) -> int | None:
    """The value as an `int` if it is a whole number: `10.0` is one, `True` is not."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else None
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else None


def as_count(value: object) -> int | None:
    whole = as_integer(value)
    return whole if whole is not None and 0 <= whole <= MAX_SAFE_INTEGER else None


def optional(check: Callable[[object, str], T], value: object, name: str) -> T | None:
    return None if value is None else check(value, name)


def string(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise refusal(name, "a string", value)
    if not value.isascii() and _SURROGATE.search(value):
        raise InvalidArgumentError(f"{name} holds a lone surrogate, which UTF-8 cannot encode.")
    # Unlike `str(value)`, this gives the value of a string enum and not its name.
    return str.__str__(value)


def non_blank(value: object, name: str) -> str:
    if not is_non_blank(value):
        raise refusal(name, "a non-blank string", value)
    return string(value, name)


def header_value(value: object, name: str) -> str:
    """The message never shows the value, which may be a key."""
    if not (isinstance(value, str) and value.isascii() and value.isprintable()):
        raise InvalidArgumentError(f"{name} must be a string of printable ASCII: it is sent as a header.")
    return string(value, name)


def non_blank_header_value(value: object, name: str) -> str:
    return non_blank(header_value(value, name), name)


def boolean(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise refusal(name, "a boolean", value)
    return value


def number(value: object, name: str) -> float:
    if isinstance(value, float) and math.isfinite(value):
        return value
    whole = as_integer(value)
    if whole is None or abs(whole) > MAX_SAFE_INTEGER:
        raise refusal(name, "a finite number", value)
    return whole


def integer(value: object, name: str, low: int, high: int) -> int:
    whole = as_integer(value)
    if whole is None or not low <= whole <= high:
        raise refusal(name, f"a whole number from {low} to {high}", value)
    return whole


def count(value: object, name: str) -> int:
    return integer(value, name, 0, MAX_SAFE_INTEGER)


def positive_count(value: object, name: str) -> int:
    return integer(value, name, 1, MAX_SAFE_INTEGER)


def timeout(value: object) -> int | None:
    return None if value is None else integer(value, "timeout_ms", 1, _MAX_TIMEOUT_MS)


def choice(value: object, name: str, choices: Sequence[S]) -> S:
    for candidate in choices:
        if value == candidate:
            return candidate
    raise refusal(name, f"{', '.join(choices[:-1])} or {choices[-1]}", value)


def sequence(value: object, name: str) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise refusal(name, "a list", value)
    return list(value)


def mapping(value: object, name: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise refusal(name, "a mapping", value)
    return value


def keywords(given: Mapping[str, object], known: frozenset[str]) -> None:
    """Refuse a stray name in `**options`, as a written-out signature would."""
    if unknown := given.keys() - known:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")


def function(value: object, name: str) -> None:
    if not callable(value):
        raise refusal(name, "a function", value)


def distinct(values: Sequence[str], name: str) -> None:
    seen: set[str] = set()
    for value in values:
        if value in seen:
            raise InvalidArgumentError(f"{name} must be distinct, but {describe(value)} is repeated.")
        seen.add(value)
