"""The narrowest matcher for a number that changes from run to run."""

import itertools
import math
import re
from collections.abc import Sequence

from ..model.names import snake
from ..model.values import Matcher
from .samples import Samples, Unlike, pace, require_one_pace
from .times import epoch_range, is_time

_ELAPSED = re.compile(r"duration|elapsed|latency|took|uptime|timing|rtt|(response|processing)_time")
_ID = re.compile(r"(^|_)(id|key|nonce|seed|salt)$")
_NOISE = 0.02
"""A wait or a deadline that is worked out from the clock strays by this share without any jitter."""
_APART = 0.4
"""The `_distance` from which two SDKs draw from different ranges."""
_SURE = 16
"""Over n runs, two SDKs that draw alike show a distance d with a chance of about 2 exp(-n d²)."""
_DOUBTFUL = 0.3


def is_elapsed(name: str) -> bool:
    return _ELAPSED.search(snake(name).lower()) is not None


def number_matcher(
    samples: Samples, name: str, fresh: int, *, sent: bool, slack: float
) -> tuple[Matcher, bool]:
    """Also whether more runs could change it. `slack` is how far it may stray beyond what was seen."""
    whole = [sum(value == int(value) for value in runs) / len(runs) for runs in samples]
    kind = Matcher("$type", "integer" if all(type(v) is int for runs in samples for v in runs) else "number")
    if is_elapsed(name):
        least = sorted(float(min(runs)) for runs in samples)
        if least[-1] >= 200 and 500 * least[0] < least[-1] < 2000 * least[0]:
            raise Unlike("one SDK's duration is a thousand times another's")
        return kind, False
    paces = [pace(runs, fresh) for runs in samples]
    if sent and "never" not in paces and max(whole) == 1 and min(whole) < 0.25:
        raise Unlike("it is a whole number in one SDK and a fraction in another")
    if all(map(is_time, samples)):
        return Matcher("$between", epoch_range(samples[0][0])), False
    if "with each process" in paces or (_ID.search(snake(name)) and min(whole) == 1):
        require_one_pace(paces)
        return kind, False
    if not slack and all(_is_counter(runs[: len(runs) - fresh]) for runs in samples):
        spans = sorted(abs(float(runs[-1 - fresh] - runs[1])) for runs in samples)
        if spans[-1] > 500 * spans[0]:
            raise Unlike("it counts in another unit in one SDK")
        return kind, False
    numbers = [[float(value) for value in runs] for runs in samples]
    return _between(numbers, slack), _doubtful(numbers, slack)


def _is_counter(runs: Sequence[float]) -> bool:
    """Or a clock that counts from the start of its process, or down to a deadline."""
    ordered = sorted(set(runs))
    return len(runs) > 2 and list(runs) in (ordered, ordered[::-1])


def _doubtful(samples: Sequence[Sequence[float]], slack: float) -> bool:
    """Raises if the SDKs surely draw from different ranges, though these overlap."""
    values = [value for runs in samples for value in runs]
    # One language may round what another does not.
    rounding = 1 if len({all(value.is_integer() for value in runs) for runs in samples}) > 1 else 0
    tolerance = max(slack, rounding, _NOISE * max(map(abs, values)))
    pairs = itertools.permutations(samples, 2)
    distance = max((_distance(one, other, tolerance) for one, other in pairs), default=0)
    if distance >= _APART and len(samples[0]) * distance**2 > _SURE:
        raise _other_ranges(samples)
    # Jitter that mostly meets its cap shows its range in few of the runs.
    return distance >= _DOUBTFUL or (not slack and len(set(values)) < len(values) / 2)


def _distance(one: Sequence[float], other: Sequence[float], tolerance: float) -> float:
    """Kolmogorov and Smirnov's: the most by which the shares of values up to some bound differ."""
    if min(one) == max(one):
        return sum(abs(value - one[0]) > tolerance for value in other) / len(other)
    return max(
        rank / len(one) - sum(value <= bound + tolerance for value in other) / len(other)
        for rank, bound in enumerate(sorted(one), 1)
    )


def _other_ranges(samples: Sequence[Sequence[float]]) -> Unlike:
    ranges = (f"{min(runs):g}" + (f" to {max(runs):g}" if max(runs) > min(runs) else "") for runs in samples)
    return Unlike(f"the SDKs vary over different ranges: {', '.join(ranges)}")


def _between(samples: Sequence[Sequence[float]], slack: float) -> Matcher:
    low, high = min(map(min, samples)), max(map(max, samples))
    margin = max(max(runs) - min(runs) for runs in samples) / 2 + slack
    if max(map(min, samples)) - min(map(max, samples)) > margin:
        raise _other_ranges(samples)
    step = 10 ** math.floor(math.log10(margin)) / 10 if margin else 1
    lowest, highest = math.floor((low - margin) / step) * step, math.ceil((high + margin) / step) * step
    bounds = [round(max(lowest, 0) if low >= 0 else lowest, 12), round(highest, 12)]
    return Matcher("$between", [int(bound) if bound == int(bound) else bound for bound in bounds])
