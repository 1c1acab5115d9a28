"""The assertion ops. A missing value is not null, and `true` is not `1`."""

from dataclasses import dataclass
from typing import Any

from .._arguments import as_count
from ._values import MISSING, is_number, member, pointer_keys, same

OPS = ("eq", "ne", "exists", "absent", "length", "gte", "lte", "contains", "not_contains")


@dataclass(frozen=True)
class Selection:
    values: list[Any]
    """`MISSING` for each place that holds nothing."""
    is_many: bool
    """Whether a `*` stood for every item."""


def select(body: Any, pointer: str) -> Selection:
    values, is_many = [body], False
    keys = pointer_keys(pointer)
    for position, key in enumerate(keys, 1):
        spreads = [_every(value, position == len(keys)) if key == "*" else None for value in values]
        is_many |= any(items is not None for items in spreads)
        values = [
            item
            for value, items in zip(values, spreads, strict=True)
            for item in ([member(value, key)] if items is None else items)
        ]
    return Selection(values, is_many)


def _every(value: Any, is_last: bool) -> list[Any] | None:
    """In an object `*` is a name like any other, if it is there or ends the pointer."""
    if isinstance(value, dict) and "*" not in value and not is_last:
        return [value[key] for key in sorted(value)]
    return value if isinstance(value, list) else None


def holds_for(op: str, selection: Selection, expected: Any) -> bool:
    values = selection.values
    if selection.is_many and op == "contains":
        is_among = any(_matches(value, expected) for value in values)
        return is_among or (bool(values) and all(_contains(value, expected) for value in values))
    if selection.is_many and op == "not_contains":
        return not any(v is MISSING or _matches(v, expected) or _contains(v, expected) for v in values)
    return all(holds(op, value, expected) for value in values)


def operand_fault(op: str, expected: object) -> str | None:
    if op == "length" and as_count(expected) is None:
        return "length needs a whole number that is not negative."
    if op in ("gte", "lte") and not is_number(expected):
        return f"{op} needs a number."
    return None


def holds(op: str, actual: Any, expected: Any) -> bool:
    if actual is MISSING:
        return op == "absent"
    match op:
        case "eq":
            return same(actual, expected)
        case "ne":
            return not same(actual, expected)
        case "length":
            return isinstance(actual, str | list) and len(actual) == expected
        case "gte":
            return is_number(actual) and actual >= expected
        case "lte":
            return is_number(actual) and actual <= expected
        case "contains" | "not_contains":
            return _contains(actual, expected) is (op == "contains")
    return op == "exists"


def _contains(actual: Any, expected: Any) -> bool | None:
    """None if it is not the kind of value that could, so that neither the op nor its negation holds."""
    if isinstance(actual, list):
        return any(_matches(item, expected) for item in actual)
    if isinstance(actual, dict) and isinstance(expected, dict):
        return _matches(actual, expected)
    return expected in actual if isinstance(actual, str) and isinstance(expected, str) else None


def _matches(actual: Any, expected: Any) -> bool:
    """An object may have more members than are expected, at any depth."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return all(key in actual and _matches(actual[key], item) for key, item in expected.items())
    return same(actual, expected)
