"""Strict, lossless JSON text: no repeated keys, no NaN, and no number is rounded."""

import json
import re
from collections import Counter
from decimal import Decimal
from typing import Any, NoReturn

from . import limits


class RepeatedKey(ValueError):
    def __init__(self, key: str) -> None:
        super().__init__(f"the key {json.dumps(key, ensure_ascii=False)} is repeated")


class NotANumber(ValueError):
    def __init__(self, word: str) -> None:
        super().__init__(f"{word} is not JSON")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) != len(pairs):
        raise RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return value


def number(text: str) -> float | Decimal:
    """A float, unless that would round what was written."""
    value = float(text)
    return value if repr(value) == text or Decimal(repr(value)) == Decimal(text) else Decimal(text)


def _constant(word: str) -> NoReturn:
    raise NotANumber(word)


loads = json.JSONDecoder(object_pairs_hook=_object, parse_float=number, parse_constant=_constant).decode

# The json module cannot write a Decimal, so one travels through it as a marked string.
_MARK = "\udbff\x00decimal:"
_MARKED = re.compile(r'"\udbff\\u0000decimal:([^"]+)"')
_SURROGATE = re.compile("[\ud800-\udfff]")


def _mark(value: object) -> str:
    if isinstance(value, Decimal):
        return f"{_MARK}{value}"
    raise TypeError(f"{type(value).__name__} is not JSON")


_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_mark, check_circular=False)
_SPACED = json.JSONEncoder(ensure_ascii=False, default=_mark, check_circular=False)


def dumps(value: Any, *, spaced: bool = False) -> str:
    """One line of JSON that UTF-8 can hold: only lone surrogates and controls are escaped."""
    text = (_SPACED if spaced else _COMPACT).encode(value)
    if text.isascii():
        return text
    return _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", _MARKED.sub(r"\1", text))


def pretty(value: Any, *, indent: str = "", step: str = "  ", used: int = 0, width: int = 110) -> str:
    """JSON for people: what fits in `width`, after `used` columns, stays on one line."""
    line = dumps(value, spaced=True)
    if len(indent) + used + len(line) < width or not value or not isinstance(value, dict | list):
        return line
    inner = indent + step
    if isinstance(value, dict):
        brackets, members = "{}", [(f"{dumps(key)}: ", item) for key, item in value.items()]
    else:
        brackets, members = "[]", [("", item) for item in value]
    rows = (
        inner + label + pretty(item, indent=inner, step=step, used=len(label), width=width)
        for label, item in members
    )
    return brackets[0] + "\n" + ",\n".join(rows) + "\n" + indent + brackets[1]


def too_deep(text: str, value: Any) -> bool:
    """Whether the value that was parsed from this text is past the nesting limit."""
    if text.count("[") + text.count("{") <= limits.NESTING:
        return False
    level = [value]
    for _ in range(limits.NESTING + 1):
        holders = (
            each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)
        )
        level = [item for holder in holders for item in holder]
    return bool(level)


def read_body(content: bytes) -> Any:
    """A reply's body as a value: its JSON, else its text, else its bytes."""
    try:
        return loads(content.decode()) if content else None
    except UnicodeDecodeError:
        return content
    except (ValueError, RecursionError):
        return content.decode()
