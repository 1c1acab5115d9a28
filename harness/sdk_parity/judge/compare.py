"""Compares two values, place by place."""

from decimal import Decimal
from typing import Any

from ..model import limits
from ..model.pointer import child
from ..model.values import ABSENT, Date, Matcher, Span, Value
from ..model.verdict import Difference
from .patterns import TOO_SLOW, matches

_NUMBERS = (int, float, Decimal)
_TYPES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "boolean": (bool,),
    "number": _NUMBERS,
    "string": (str,),
    "array": (list,),
    "object": (dict,),
    "bytes": (bytes,),
    "date": (Date,),
}


def is_number(value: Any) -> bool:
    return type(value) in _NUMBERS


def equal(expected: Any, actual: Any) -> bool:
    """Strict equality of plain values: `true` is not `1`, but `1.0` is."""
    kind = type(expected)
    if kind is not type(actual):
        return is_number(expected) and is_number(actual) and _same_number(expected, actual)
    if kind is dict:
        if len(expected) != len(actual):
            return False
        for key, item in expected.items():
            other = actual.get(key, ABSENT)
            if item != other if type(item) is str else not equal(item, other):
                return False
        return True
    if kind is list:
        return len(expected) == len(actual) and all(map(equal, expected, actual))
    if kind is Span:
        are_alike = isinstance(expected.sample, float) == isinstance(actual.sample, float)
        return are_alike and bool(expected.reaches(actual.low, actual.high))
    return kind is not Matcher and bool(expected == actual)


def _same_number(one: Any, other: Any) -> bool:
    if abs(one) <= limits.SAFE_INTEGER:
        return bool(one == other)
    # Languages print one large double as 1e+22 or in full, so it counts as the digits that were written.
    return Decimal(str(one)) == Decimal(str(other))


def has_type(value: Any, name: str) -> bool:
    if isinstance(value, Span):
        value = value.sample
    if name == "integer":
        return is_number(value) and value == int(value)
    return type(value) in _TYPES[name]


class Comparison:
    """Gathers the differences of one SDK in one case."""

    def __init__(self) -> None:
        self.differences: list[Difference] = []
        self.to_agree: dict[str, Any] = {}
        """The value at each `$agree`."""
        self._bound: dict[str, tuple[str, Any]] = {}

    def differ(self, at: str, expected: Any, actual: Any, note: str = "") -> None:
        self.differences.append(Difference(at, expected, actual, note))

    def compare(self, expected: Any, actual: Any, at: str) -> None:
        if equal(expected, actual):
            return
        if isinstance(expected, Matcher) and actual is not ABSENT:
            self._match(expected, actual, at)
        elif isinstance(expected, dict) and isinstance(actual, dict):
            self._members(expected, actual, at)
            for key in sorted(actual.keys() - expected.keys()):
                self.differ(child(at, key), ABSENT, actual[key])
        elif isinstance(expected, list) and isinstance(actual, list):
            for index in range(max(len(expected), len(actual))):
                self.compare(item_at(expected, index), item_at(actual, index), f"{at}/{index}")
        else:
            self.differ(at, expected, actual)

    def compare_whole(self, expected: Any, actual: Any, at: str) -> None:
        """Like `compare`, but any difference is reported at `at` itself."""
        count = len(self.differences)
        self.compare(expected, actual, at)
        if any(found.at != at for found in self.differences[count:]):
            self.differences[count:] = [Difference(at, expected, actual)]

    def _members(self, expected: dict[str, Any], actual: dict[str, Any], at: str) -> None:
        for key, item in expected.items():
            self.compare(item, actual.get(key, ABSENT), child(at, key))

    def _match(self, matcher: Matcher, actual: Any, at: str) -> None:
        if matcher.kind == "$contains" and isinstance(actual, dict):
            self._members(matcher.operand, actual, at)
        elif matcher.kind == "$agree":
            self.to_agree[at] = actual
        elif matcher.label is not None:
            first, value = self._bound.setdefault(matcher.label, (at, actual))
            if not equal(value, actual):
                self.differ(at, matcher, actual, f"not the value at {first}")
            elif isinstance(matcher.operand, list):
                self._match(matcher.operand[1], actual, at)
        elif not accepts(matcher, actual):
            is_pattern = matcher.kind == "$regex" and isinstance(actual, str)
            slow = is_pattern and matches(matcher.operand, actual) is None
            self.differ(at, matcher, actual, TOO_SLOW if slow else "")


def accepts(matcher: Matcher, value: Any) -> bool:
    """Whether a matcher that needs no context takes this value."""
    match matcher.kind:
        case "$type":
            return has_type(value, matcher.operand)
        case "$regex":
            return isinstance(value, str) and matches(matcher.operand, value) is True
        case "$between" if isinstance(value, Span):
            return accepts(matcher, value.low) and accepts(matcher, value.high)
        case "$between":
            return is_number(value) and bool(matcher.operand[0] <= value <= matcher.operand[1])
    return matcher.kind == "$any"


def item_at(items: list[Any], index: int) -> Any:
    return items[index] if index < len(items) else ABSENT


def differing(expected: Value, actual: Value, at: str = "") -> list[Difference]:
    comparison = Comparison()
    comparison.compare(expected, actual, at)
    return comparison.differences
