"""Combines changes at random, with drawn values, and makes a combination simpler."""

import math
import random
from collections.abc import Iterator, Sequence

from ..model import limits
from . import hazards
from .arguments import suits
from .changes import Change, original
from .seeds import Seed
from .sweep import Trial

# A lone surrogate is no UTF-8, and a NUL fits in no environment variable or file name.
_ALPHABETS = (range(0x20, 0x7F), range(1, 0x100), range(0x100, 0xD800), range(0xE000, 0x20000))
_LONGEST_TEXT = 8


def combinations(harmless: Sequence[Trial], seed: int) -> Iterator[Trial]:
    """Trials without end, made of single changes that showed nothing alone."""
    by_case: dict[str, list[Trial]] = {}
    for trial in harmless:
        by_case.setdefault(trial.seed.case.name, []).append(trial)
    pools, draw = list(by_case.values()), random.Random(seed)
    while pools:
        yield _combine(draw.choice(pools), draw)


def _combine(pool: list[Trial], draw: random.Random) -> Trial:
    seed = pool[0].seed
    changes: list[Change] = []
    for trial in draw.choices(pool, k=draw.randint(2, 4)):
        (change,) = trial.changes
        kind = type(change.hazard.value)
        if kind in (str, int, float) and not change.hazard.rule and draw.random() < 0.4:
            change = _with_value(seed, change, _value(kind, draw)) or change
        if not any(change.overlaps(other) for other in changes):
            changes.append(change)
    return Trial(seed, tuple(sorted(changes, key=lambda change: change.where)))


def _value(kind: type, draw: random.Random) -> str | float:
    if kind is str:
        length = draw.randint(1, _LONGEST_TEXT)
        return "".join(chr(draw.choice(draw.choice(_ALPHABETS))) for _ in range(length))
    if kind is int:
        largest = limits.SAFE_INTEGER >> draw.randrange(53)
        return draw.randint(-largest, largest)
    return math.ldexp(draw.uniform(-1, 1), draw.randint(-80, 80))


def _with_value(seed: Seed, change: Change, value: str | float) -> Change | None:
    """The change with another value, if its place can take that."""
    if not suits(seed, change.place, original(seed.case, change), value):
        return None
    kind = "text" if isinstance(value, str) else "numbers"
    return Change(change.place, hazards.hazard(kind, value, "dots" if value in (".", "..") else ""))


def simpler(trial: Trial) -> Iterator[Trial]:
    """The trial with one change fewer, or with one value smaller."""
    seed, changes = trial
    for index in range(len(changes)) if len(changes) > 1 else ():
        yield Trial(seed, changes[:index] + changes[index + 1 :])
    for index, change in enumerate(changes):
        for value in _smaller(change.hazard.value):
            if new := _with_value(seed, change, value):
                yield Trial(seed, (*changes[:index], new, *changes[index + 1 :]))


def _smaller(value: object) -> Sequence[str | int]:
    if isinstance(value, str) and 1 < len(value) <= _LONGEST_TEXT:
        return [value[:cut] + value[cut + 1 :] for cut in range(len(value))]
    if type(value) is int and abs(value) > 9:
        return [int(value / 1000), int(value / 10), int(value / 2)]
    return []
