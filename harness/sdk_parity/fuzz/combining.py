"""Lets Hypothesis draw new values and combine changes."""

import random
import tempfile
from collections.abc import Generator, Iterator, Sequence
from typing import Any

from hypothesis import HealthCheck, Phase, configuration, given, settings
from hypothesis import seed as with_seed
from hypothesis import strategies as st

from ..model import limits
from . import hazards
from .arguments import suits
from .changes import Change, original
from .seeds import Seed
from .sweep import Trial

_EXAMPLES = 20
_TRIALS_PER_EXAMPLE = 25
"""An example costs Hypothesis more than a case costs the SDKs, so each one's values serve many trials."""

# A lone surrogate is no UTF-8, and a NUL fits in no environment variable or file name.
_CHARACTERS = st.characters(codec="utf-8", min_codepoint=1)
_VALUES = st.fixed_dictionaries(
    {
        str: st.lists(st.text(_CHARACTERS, max_size=8), min_size=1, max_size=4),
        int: st.lists(st.integers(-limits.SAFE_INTEGER, limits.SAFE_INTEGER), min_size=1, max_size=3),
        float: st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=2),
    }
)


def combinations(harmless: Sequence[Trial], seed: int) -> Generator[list[Trial], None, None]:
    """Batches without end, made of single changes that showed nothing alone, and of drawn values."""
    by_case: dict[str, list[Trial]] = {}
    for trial in harmless:
        by_case.setdefault(trial.seed.case.name, []).append(trial)
    pools, choose = list(by_case.values()), random.Random(seed)
    with tempfile.TemporaryDirectory(prefix="parity-") as home:
        configuration.set_hypothesis_home_dir(home)  # It would leave a cache in the user's folder.
        try:
            while pools:
                examples = _draw(choose.getrandbits(64))
                yield [
                    _combine(choose.choice(pools), values, choose)
                    for values in examples
                    for _ in range(_TRIALS_PER_EXAMPLE)
                ]
        finally:
            configuration.set_hypothesis_home_dir(None)


def _draw(seed: int) -> list[dict[type, list[Any]]]:
    examples = []

    @with_seed(seed)
    @settings(
        max_examples=_EXAMPLES,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(_VALUES)
    def collect(values: dict[type, list[Any]]) -> None:
        examples.append(values)

    collect()
    return examples


def _combine(pool: list[Trial], values: dict[type, list[Any]], choose: random.Random) -> Trial:
    seed = pool[0].seed
    changes: list[Change] = []
    for trial in choose.choices(pool, k=choose.randint(2, 4)):
        (change,) = trial.changes
        drawn = values.get(type(change.hazard.value))
        if drawn and not change.hazard.rule and change.hazard.kind != "base URL" and choose.random() < 0.4:
            value = choose.choice(drawn)
            change = _revalued(seed, change, "text" if isinstance(value, str) else "numbers", value) or change
        if not any(change.overlaps(other) for other in changes):
            changes.append(change)
    return Trial(seed, tuple(sorted(changes, key=lambda change: change.where)))


def _revalued(seed: Seed, change: Change, kind: str, value: Any) -> Change | None:
    """The change with another value, if its place can take that."""
    if not suits(seed, change.place, original(seed.case, change), value):
        return None
    return Change(change.place, hazards.hazard(kind, value, "dots" if value in (".", "..") else ""))


def simpler(trial: Trial) -> Iterator[Trial]:
    """The trial with one change fewer, or with one value smaller."""
    seed, changes = trial
    for index in range(len(changes)) if len(changes) > 1 else ():
        yield Trial(seed, changes[:index] + changes[index + 1 :])
    for index, change in enumerate(changes):
        value = change.hazard.value
        smaller: list[Any] = []
        if isinstance(value, str) and 1 < len(value) <= 8:
            smaller = [value[:cut] + value[cut + 1 :] for cut in range(len(value))]
        elif type(value) is int and abs(value) > 9:
            smaller = [int(value / 1000), int(value / 10), int(value / 2)]
        for each in smaller:
            if new := _revalued(seed, change, change.hazard.kind, each):
                yield Trial(seed, (*changes[:index], new, *changes[index + 1 :]))
