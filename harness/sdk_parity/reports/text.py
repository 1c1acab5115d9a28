"""Makes a user's text safe to show, and makes two different values look different."""

import itertools
import unicodedata
from collections.abc import Sequence
from typing import Any

from ..model import jsontext
from ..model.pointer import split
from ..model.values import ABSENT, written

_WIDTH = 160
_BARE = frozenset({"method", "base", "path", "headers"})


def _escaped(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))


def inert(text: str) -> str:
    """One line with no control, invisible or direction character, and no command to a CI runner."""
    if not text.isprintable():
        text = "".join(each if each.isprintable() else _escaped(each) for each in text)
    text = (
        text.replace("##[", "##\\u005b")
        .replace("##vso[", "##vso\\u005b")
        .replace("##teamcity[", "##teamcity\\u005b")
    )
    # GitHub reads this form only at the start of a line.
    return text.replace("::", ":\\u003a", 1) if text.lstrip().startswith("::") else text


def inert_lines(text: str) -> list[str]:
    return [inert(line.expandtabs(4)) for line in text.rstrip().replace("\r\n", "\n").split("\n")]


def place(pointer: str) -> str:
    """`/wire/0/body/a` as `request 1, body.a`."""
    first, *rest = split(pointer)
    label = "requests" if first == "wire" else first
    if first == "wire" and rest:
        label = f"request {int(rest[0]) + 1}" + "".join(f", {each}" for each in rest[1:2])
        rest = rest[2:]
    return inert(label + "".join(f"[{each}]" if each.isdigit() else f".{each}" for each in rest))


def side_by_side(values: Sequence[Any], pointer: str) -> list[str]:
    """The values of one place, each on one line, cut down to where they part."""
    steps = split(pointer)
    bare = steps[0] == "wire" and len(steps) > 2 and steps[2] in _BARE
    texts = [_one_line(value, bare) for value in values]
    if len({unicodedata.normalize("NFKC", text) for text in texts}) < len(set(texts)):
        texts = ["".join(each if each.isascii() else _escaped(each) for each in text) for text in texts]
    if max(map(len, texts)) <= _WIDTH:
        return texts
    return [_window(text, max(_parting(text, other) for other in texts)) for text in texts]


def _parting(text: str, other: str) -> int:
    """Where two texts first differ."""
    pairs = enumerate(itertools.zip_longest(text, other))
    return next((index for index, (one, two) in pairs if one != two), 0)


def _one_line(value: Any, bare: bool) -> str:
    if value is ABSENT:
        return "(absent)"
    if (
        bare
        and isinstance(value, str)
        and value.isprintable()
        and value == value.strip()
        and value[:1] not in '({["'
    ):
        return inert(value)
    return inert(jsontext.dumps(written(value), spaced=True))


def _window(text: str, focus: int) -> str:
    start = 0 if focus < _WIDTH - 20 or len(text) <= _WIDTH else focus - 40
    return ("…" if start else "") + text[start : start + _WIDTH] + ("…" if start + _WIDTH < len(text) else "")
