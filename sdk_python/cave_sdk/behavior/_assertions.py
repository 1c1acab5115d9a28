"""The assertion ops. A missing value is not null, and `true` is not `1`."""

from typing import Any

from .._arguments import as_count
from ._values import MISSING, is_number, same

OPS = ("eq", "ne", "exists", "absent", "length", "gte", "lte")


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
    return op == "exists"
