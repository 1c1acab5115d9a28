"""Makes the numbers that `random` and `secrets` draw the harness's choice. Random bytes stay random."""

import functools
import math
import random
from typing import Any

from .patching import when_imported
from .run import Run

_EXTREME_DRAWS = 1000
"""A loop that draws until it likes the number must end."""


class Uncounted(random.Random):
    """The real generator, for draws that are not the SDK's."""

    getrandbits, random = random.Random.getrandbits, random.Random.random


@functools.lru_cache(maxsize=1)
def _stream(run: Run) -> Uncounted:
    return Uncounted(run.seed)


def _chosen() -> float | None:
    """The place of this draw in its range, unless the stream decides."""
    run = Run.active
    run.draws += 1
    if run.draw is not None:
        return (math.nextafter(1, 0) if run.draw else 0.0) if run.draws <= _EXTREME_DRAWS else None
    if run.drawn_at == len(run.requests):
        return None
    run.drawn_at = len(run.requests)
    return 0.5 + _stream(run).random() * 1e-9


def _fraction(_: object) -> float:
    place = _chosen()
    return _stream(Run.active).random() if place is None else place


def _below(_: object, limit: int) -> int:
    place = _chosen()
    if place is None:
        return _stream(Run.active).randrange(limit)
    return limit - 1 if Run.active.draw else limit * int(place * 2**53) >> 53


def _bits(source: object, count: int) -> int:
    return _below(source, 1 << count)


def install() -> None:
    kinds: list[Any] = [random.Random, random.SystemRandom]
    for kind in kinds:
        kind.random, kind.getrandbits = _fraction, _bits
        kind._randbelow = kind._randbelow_with_getrandbits = _below
    shared = vars(random)["_inst"]
    vars(random).update(random=shared.random, getrandbits=shared.getrandbits)
    when_imported("tempfile", lambda module: setattr(module, "_Random", Uncounted))
