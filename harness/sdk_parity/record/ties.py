"""Finds the varying places of a case that hold one value, such as an idempotency key over retries."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..model import jsontext
from ..model.pointer import split
from ..model.values import Matcher, written
from .samples import Samples

_TICK_MS = 1000


@dataclass(eq=False)
class Varying:
    at: str
    matcher: Matcher
    samples: Samples
    timed: bool
    """It may follow from the clock alone, so that two quick requests share it by chance."""


def tied(places: Sequence[Varying], waits: Sequence[float]) -> Iterator[tuple[list[Varying], bool]]:
    """Each group that some SDK gives one value, and whether all do. `waits` has the longest of each gap."""
    groups = {place: [place] for place in places}
    for sdk in range(min((len(place.samples) for place in places), default=0)):
        alike = defaultdict(list)
        for place in places:
            alike[_reach(place), _fingerprint(place, sdk)].append(place)
        for one, other in (pair for each in alike.values() for pair in itertools.pairwise(each)):
            if groups[one] is not groups[other] and _is_no_accident(one, other, waits):
                merged = groups[one] + groups[other]
                groups |= dict.fromkeys(merged, merged)
    for place, group in groups.items():
        if len(group) > 1 and place is group[0]:
            sdks = range(min(len(each.samples) for each in group))
            yield group, all(len({_fingerprint(each, sdk) for each in group}) == 1 for sdk in sdks)


def _fingerprint(place: Varying, sdk: int) -> str:
    return jsontext.dumps(written(place.samples[sdk]))


def _reach(place: Varying) -> tuple[str, ...]:
    """Times and counters meet by chance, so they are tied only to the same place in another request."""
    if isinstance(place.samples[0][0], str) and not place.timed:
        return ()
    steps = split(place.at)
    return ("wire", *steps[2:]) if steps[0] == "wire" else tuple(steps)


def _is_no_accident(one: Varying, other: Varying, waits: Sequence[float]) -> bool:
    return not one.timed or sum(waits[int(split(one.at)[1]) : int(split(other.at)[1])]) >= _TICK_MS
