"""Turns the `$` forms of a contract into matchers and native values."""

import re
from collections.abc import Callable
from typing import Any

from ..model import limits
from ..model.schema import Invalid, validate
from ..model.values import MATCHERS, NATIVES, RESERVED, BigInt, Date, Matcher, native

_Reader = Callable[[str, Any, int], Any]


def _walk(value: Any, words: frozenset[str], read: _Reader, depth: int, *, safe: bool = False) -> Any:
    kind = type(value)
    if kind is not dict and kind is not list:
        if safe and kind is int and abs(value) > limits.SAFE_INTEGER:
            raise Invalid((), f'JavaScript would round this argument. Write it as {{"$bigint": "{value}"}}.')
        return value
    if depth > limits.NESTING:
        raise Invalid((), f"values are nested deeper than the limit of {limits.NESTING}.")
    if kind is dict and len(value) == 1:
        (word,) = value
        if word == "$literal" and words:
            return _walk(value[word], frozenset(), read, depth + 1, safe=safe)
        if word in words:
            validate(value, "contract", "marker")
            try:
                return read(word, value[word], depth + 1)
            except Invalid as invalid:
                raise invalid.under(word) from None
            except (ValueError, re.error) as error:
                raise Invalid((word,), f'"{word}" cannot be read: {error}.') from None
    changed = value
    for key, item in value.items() if kind is dict else enumerate(value):
        if type(item) is not str:
            try:
                new = _walk(item, words, read, depth + 1, safe=safe)
            except Invalid as invalid:
                raise invalid.under(key) from None
            if new is not item:
                changed = value.copy() if changed is value else changed
                changed[key] = new
    return changed


def _read_argument(word: str, operand: Any, depth: int) -> Any:
    value = native(word, operand)
    if isinstance(value, Date) and value.moment is None:
        raise ValueError(f"{operand!r} is not an ISO 8601 date")
    return BigInt(value) if word == "$bigint" else value


def arguments(value: Any) -> Any:
    return _walk(value, NATIVES, _read_argument, 0, safe=True)


_IN_REPLIES = frozenset({"$bigint"})


def reply_body(value: Any) -> Any:
    return _walk(value, _IN_REPLIES, lambda word, operand, depth: native(word, operand), 0)


def _read_expected(word: str, operand: Any, depth: int) -> Any:
    if word == "$contains":
        # The keys are names even if one of them is a reserved word, so the values are read apart.
        return Matcher(word, dict(zip(operand, expected(list(operand.values()), depth), strict=True)))
    if word == "$same" and isinstance(operand, list):
        return Matcher(word, expected(operand, depth))
    if word == "$regex":
        re.compile(operand)
    if word == "$between" and operand[0] > operand[1]:
        raise ValueError("the lower bound comes first")
    if word in MATCHERS:
        return Matcher(word, operand)
    value = native(word, operand)
    if isinstance(value, Date) and value.moment is None and operand != "Invalid Date":
        raise ValueError(f'{operand!r} is neither an ISO 8601 date nor "Invalid Date"')
    return value


_IN_EXPECT = RESERVED - {"$include"}


def expected(value: Any, depth: int = 0) -> Any:
    return _walk(value, _IN_EXPECT, _read_expected, depth)


def matchers_in(value: Any) -> list[Matcher]:
    if isinstance(value, Matcher):
        return [value, *matchers_in(value.operand)]
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [found for item in items if type(item) is not str for found in matchers_in(item)]
    return []
