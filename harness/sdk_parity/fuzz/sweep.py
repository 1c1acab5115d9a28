"""Chooses the single changes to try: every hazard at every place, once for each way through an SDK."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .arguments import argument_changes
from .changes import Change
from .replies import reply_changes
from .seeds import Seed

BUDGET = 3000
"""For each call, in mocked requests. One over a socket costs about as much as ten."""


class Trial(NamedTuple):
    seed: Seed
    changes: tuple[Change, ...]


def single_changes(seed: Seed) -> Iterator[Change]:
    yield from argument_changes(seed)
    requests = [request for seen in seed.observed.values() for request in seen.requests]
    if requests:
        yield from reply_changes(seed.case, requests[0].origin)


def fertile(seeds: Sequence[Seed]) -> list[Seed]:
    """A case that is refused at once has wrong arguments already, so it serves only if no other can."""
    sound = [seed for seed in seeds if seed.is_sound]
    served = {seed.case.call for seed in sound if not seed.is_refused}
    chosen = [seed for seed in sound if not seed.is_refused or seed.case.call not in served]
    return sorted(
        chosen, key=lambda seed: (bool(seed.splits), any(seen.error for seen in seed.observed.values()))
    )


def _cost(seed: Seed) -> float:
    size = len(repr((seed.case.config, seed.case.args, seed.case.input))) / 500
    return max(size, 1) + (10 * seed.requests if seed.case.service else max(seed.requests - 1, 0) * 3)


def plan_sweep(seeds: Sequence[Seed]) -> tuple[list[Trial], list[Trial]]:
    """The trials to run, and those past the budget."""
    by_call: dict[str, dict[Any, Trial]] = defaultdict(dict)
    for seed in seeds:
        route = seed.route
        for change in single_changes(seed):
            # Settings are read before the call, so one way through it is enough.
            key = (None if change.place[0] == "config" else route, change.place, change.hazard.label)
            by_call[seed.case.call].setdefault(key, Trial(seed, (change,)))
    costs = {seed.case.name: _cost(seed) for seed in seeds}
    chosen, spare = [], []
    for trials in by_call.values():
        # The first case of a call is swept whole if it can be. The others share what is left, evenly.
        first = next(iter(trials.values())).seed
        left = float(BUDGET)
        for group in (
            [t for t in trials.values() if t.seed is first],
            [t for t in trials.values() if t.seed is not first],
        ):
            cost = sum(costs[trial.seed.case.name] for trial in group)
            share, credit = min(max(left, BUDGET / 3) / (cost or 1), 1), 0.0
            left -= cost
            for trial in group:
                credit += share
                if credit >= 1:
                    credit -= 1
                    chosen.append(trial)
                else:
                    spare.append(trial)
    return chosen, spare
