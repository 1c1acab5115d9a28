"""The narrowest matcher for a value that changes from run to run."""

import math
import re
import time
from collections.abc import Sequence
from typing import Any

from ..judge.compare import has_type, is_number
from ..model.values import Date, Matcher

Samples = Sequence[Sequence[Any]]
"""The values at one place: for each SDK, one for each run."""

# Shapes whose parts look fixed over a few runs and are not, such as the year of a date.
_SHAPES = (
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?",
    r"\d{4}-\d\d-\d\d",
    r"\d\d:\d\d:\d\d(?:\.\d+)?",
    r"[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4}",
    r"\d{8}T\d{6}Z",
)
_TOKEN = re.compile(f"({'|'.join(_SHAPES)}|[A-Za-z0-9]+)")
_CLASSES = (
    "[0-9]",
    "[0-9a-f]",
    "[0-9A-F]",
    "[0-9a-z]",
    "[0-9A-Z]",
    "[0-9A-Za-z]",
    "[0-9A-Za-z_-]",
    "[0-9A-Za-z+/=]",
)
_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_ELAPSED = re.compile(r"(?i)duration|elapsed|latency|took|uptime")


def escape(text: str) -> str:
    """Like `re.escape`, but it leaves what needs no escape readable."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def text_matcher(samples: Samples, *, per_sdk: bool) -> Matcher | None:
    """None if the SDKs differ in more than what varies. With `per_sdk`, each may have a shape of its own."""
    pattern = _by_token(samples)
    if pattern is None:
        own = dict.fromkeys(_by_token([texts]) or _by_ends(texts) for texts in samples)
        regular = all(_by_token([texts]) for texts in samples)
        if not per_sdk and (regular or len({_ends(texts) for texts in samples}) > 1):
            return None
        pattern = "|".join(own) if per_sdk else _by_ends([text for texts in samples for text in texts])
    return Matcher("$regex", pattern)


def _by_token(samples: Samples) -> str | None:
    """A pattern for texts that have the same punctuation, and differ in some of the words between."""
    split = [[_TOKEN.split(text) for text in texts] for texts in samples]
    if len({tuple(pieces[::2]) for each in split for pieces in each}) > 1:
        return None
    pattern = []
    for index in range(len(split[0][0])):
        columns = [{pieces[index] for pieces in each} for each in split]
        words = sorted(set().union(*columns))
        shape = next((shape for shape in _SHAPES if all(re.fullmatch(shape, word) for word in words)), None)
        if len(words) == 1:
            pattern.append(escape(words[0]))
        elif any(len(column) == 1 for column in columns):
            return None
        else:
            pattern.append(shape or _run_of(words))
    return "".join(pattern)


def _ends(texts: Sequence[str]) -> tuple[str, str]:
    """The whole words that all texts start and end with."""
    split = [_TOKEN.split(text) for text in texts]

    def shared(rows: list[list[str]]) -> list[str]:
        columns = list(zip(*rows, strict=False))
        count = next((index for index, column in enumerate(columns) if len(set(column)) > 1), len(columns))
        return rows[0][:count]

    start = shared(split)
    return "".join(start), "".join(reversed(shared([pieces[len(start) :][::-1] for pieces in split])))


def _by_ends(texts: Sequence[str]) -> str:
    start, end = _ends(texts)
    return escape(start) + _run_of([text[len(start) : len(text) - len(end)] for text in texts]) + escape(end)


def _run_of(words: Sequence[str]) -> str:
    joined = "".join(words)
    characters = next((each for each in _CLASSES if re.fullmatch(f"{each}*", joined)), r"[\s\S]")
    lengths = {len(word) for word in words}
    # A number that was not padded to its length can be shorter or longer next time.
    unpadded = characters == "[0-9]" and not any(word.startswith("0") for word in words) and max(lengths) < 10
    if len(lengths) == 1 and not unpadded:
        return f"{characters}{{{max(lengths)}}}"
    return characters + ("+" if min(lengths) else "*")


def number_matcher(samples: Samples, name: str, *, slack: float = 0) -> Matcher | None:
    """None if the SDKs' ranges lie apart. `slack` is how far the number may stray beyond what was seen."""
    values = [value for each in samples for value in each]
    low, high = float(min(values)), float(max(values))
    kind = Matcher("$type", "integer" if all(type(value) is int for value in values) else "number")
    if _ELAPSED.search(name):
        return kind
    for unit in (1, 1e3, 1e6, 1e9):
        if all(abs(float(value) / unit - time.time()) < 400 * 86400 for value in values):
            return Matcher("$between", [int(1e9 * unit), int(1e10 * unit)])  # Any time, in this unit.
    if all(len(each) > 2 and list(each) == sorted(set(each)) for each in samples) and not slack:
        return kind  # A counter, or a clock that counts from the start of its process.
    margin = max(float(max(each) - min(each)) for each in samples) / 2 + slack
    if float(max(min(each) for each in samples) - min(max(each) for each in samples)) > margin:
        return None
    step = 10 ** math.floor(math.log10(margin)) / 10 if margin else 1
    lowest, highest = math.floor((low - margin) / step) * step, math.ceil((high + margin) / step) * step
    bounds = [round(max(lowest, 0) if low >= 0 else lowest, 12), round(highest, 12)]
    return Matcher("$between", [int(bound) if bound == int(bound) else bound for bound in bounds])


def type_matcher(values: Sequence[Any]) -> Matcher | None:
    if all(map(is_number, values)):
        return Matcher("$type", "number")
    for name, kind in (("date", Date), ("bytes", bytes), ("boolean", bool)):
        if all(isinstance(value, kind) for value in values):
            return Matcher("$type", name)
    return Matcher("$type", "string") if all(has_type(value, "string") for value in values) else None
