"""The values that JSON has no word for, and how a contract spells them."""

import base64
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Final, Self, TypeAlias

MATCHERS = frozenset({"$any", "$type", "$regex", "$between", "$contains", "$same", "$agree"})
NATIVES = frozenset({"$bytes", "$date", "$bigint", "$file"})
RESERVED = MATCHERS | NATIVES | {"$literal", "$include"}


class Absent(Enum):
    """Nothing at a place, which is not the same as null."""

    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


@dataclass(frozen=True, slots=True)
class Matcher:
    """Stands for a set of values in an expectation."""

    kind: str
    operand: Any

    @property
    def label(self) -> str | None:
        """That of a `$same`, whose operand is a label, or a label and a matcher for the value's shape."""
        if self.kind != "$same":
            return None
        return str(self.operand[0] if isinstance(self.operand, list) else self.operand)


@dataclass(frozen=True, slots=True)
class BigInt:
    """An argument that JavaScript gets as a `bigint`."""

    value: int


@dataclass(frozen=True, slots=True)
class Date:
    """Equal to any other spelling of the same instant. A time with no offset equals only itself."""

    text: str = field(compare=False)
    moment: datetime | None

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return cls(text, None)
        # JavaScript has no type for a day, and reads one as midnight UTC.
        return cls(text, moment.replace(tzinfo=UTC) if len(text) == 10 else moment)


@dataclass(frozen=True, slots=True)
class File:
    name: str | None
    content_type: str | None
    content: bytes
    stream: bool = False
    """As an argument it is a stream from a file on disk."""


@dataclass(frozen=True, slots=True)
class Span:
    """A number that an SDK draws at random, by its measured bounds."""

    low: float
    high: float
    sample: float | str = field(default=0, compare=False)
    """What it was in the ordinary run."""

    def reaches(self, low: float, high: float) -> bool:
        """Whether those are its bounds. One language may round what another does not."""
        slack = min(1.0, (self.high - self.low) / 50) * 1.001
        return abs(self.low - low) <= slack and abs(self.high - high) <= slack


Scalar: TypeAlias = bool | int | float | Decimal | str | bytes | BigInt | Date | File | None
Value: TypeAlias = Scalar | Span | Matcher | Absent | list["Value"] | dict[str, "Value"]
"""Anything that a contract can say, or that an SDK is read as having done."""


def marker(value: dict[str, Any]) -> str | None:
    """The reserved word that makes this object something other than plain data."""
    if len(value) == 1:
        (key,) = value
        if key in RESERVED:
            return key
    return None


def named_members(expected: Any) -> dict[str, Any]:
    """The members that an expected object, or the `$contains` in its place, names."""
    if isinstance(expected, Matcher):
        return expected.operand if expected.kind == "$contains" else {}
    return expected if isinstance(expected, dict) else {}


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode("ascii")


def text_or_base64(content: bytes) -> dict[str, str]:
    try:
        return {"text": content.decode()}
    except UnicodeDecodeError:
        return {"base64": to_base64(content)}


def native(kind: str, operand: Any) -> Any:
    """The value that `{kind: operand}` stands for."""
    if kind == "$bytes":
        return base64.b64decode(operand, validate=True)
    if kind == "$date":
        return Date.parse(operand)
    if kind == "$bigint":
        return int(operand)
    content = operand["text"].encode() if "text" in operand else native("$bytes", operand["base64"])
    return File(operand.get("name"), operand.get("content_type"), content, operand.get("stream", False))


def written(value: Any) -> Any:
    """The value as a contract spells it."""
    match value:
        case dict():
            if marker(value):
                return {"$literal": value}
            return {key: written(item) for key, item in value.items()}
        case list() | tuple():
            return [written(item) for item in value]
        case Matcher("$contains", operand):
            return {"$contains": {key: written(item) for key, item in operand.items()}}
        case Matcher(kind, operand):
            return {kind: written(operand)}
        case bytes():
            return {"$bytes": to_base64(value)}
        case Date(text):
            return {"$date": text}
        case BigInt(digits):
            return {"$bigint": str(digits)}
        case Span(low, high):
            return {"$between": [low, high]}
        case File(name, content_type, content, stream):
            labels = {"name": name, "content_type": content_type, "stream": stream}
            return {"$file": {key: item for key, item in labels.items() if item} | text_or_base64(content)}
        case Absent():
            return {"$absent": True}
    return value
