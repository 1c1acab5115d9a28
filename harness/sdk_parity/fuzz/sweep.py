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
LOOKALIKE_BUDGET = 600
"""A call that has cost less goes on with cases that only seem to take the same way as another."""


class Trial(NamedTuple):
    seed: Seed
    changes: tuple[Change, ...]


def single_changes(seed: Seed) -> Iterator[Change]:
    yield from argument_changes(seed)
    requests = [request for seen in seed.observed.values() for request in seen.requests]
    if requests:
        yield from reply_changes(seed, requests[0].origin)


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
    lookalikes: dict[str, list[Trial]] = defaultdict(list)
    for seed in seeds:
        route, call = seed.route, seed.case.call
        for change in single_changes(seed):
            # Settings are read before the call, so one way through it is enough.
            is_setting = change.place[0] == "config"
            key, trial = (
                (None if is_setting else route, change.place, change.hazard.label),
                Trial(seed, (change,)),
            )
            is_new = by_call[call].setdefault(key, trial).seed is seed
            if not is_new and not is_setting and len(lookalikes[call]) < BUDGET:
                lookalikes[call].append(trial)
    costs = {seed.case.name: _cost(seed) for seed in seeds}
    chosen: list[Trial] = []
    spare: list[Trial] = []

    def take(group: list[Trial], budget: float) -> float:
        """Spreads the budget evenly over the group, and gives what all of it would cost."""
        cost = sum(costs[trial.seed.case.name] for trial in group)
        share, credit = min(max(budget, 0) / (cost or 1), 1), 0.0
        for trial in group:
            credit += share
            (chosen if credit >= 1 else spare).append(trial)
            credit %= 1
        return cost

    for call, trials in by_call.items():
        # The first case of a call is swept whole if it can be. The others share what is left.
        first = next(iter(trials.values())).seed
        spent = take([t for t in trials.values() if t.seed is first], BUDGET)
        spent += take([t for t in trials.values() if t.seed is not first], max(BUDGET - spent, BUDGET / 3))
        take(lookalikes[call], LOOKALIKE_BUDGET - spent)
    return chosen, spare
