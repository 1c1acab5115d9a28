"""Chooses the single changes to try: every hazard at every place, once for each way through an SDK."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from .arguments import argument_changes
from .changes import Change
from .replies import reply_changes
from .seeds import Seed

BUDGET = 3000
"""For each call, in small cases with one mocked request."""
LOOKALIKE_BUDGET = 600
"""A call that has cost less goes on with cases that only seem to take the same way as another."""
_HIGHEST_SIZE_COST = 10
"""However large a case is, it is changed a few hundred times."""


class Trial(NamedTuple):
    seed: Seed
    changes: tuple[Change, ...] = ()


def plan_sweep(seeds: Sequence[Seed]) -> tuple[list[Trial], list[Trial]]:
    """The trials to run, and those past the budget."""
    by_call = defaultdict(list)
    for seed in seeds:
        if _runs_to_its_end(seed):
            by_call[seed.case.call].append(seed)
    chosen, spare = [], []
    for of_call in by_call.values():
        for trials, affordable in _share_budget(_best_first(of_call)):
            chosen += [trial for index, trial in enumerate(trials) if index in affordable]
            spare += [trial for index, trial in enumerate(trials) if index not in affordable]
    return chosen, spare


def _runs_to_its_end(seed: Seed) -> bool:
    stalls = any(reply.delay_ms or reply.fault == "hang" for reply in seed.case.replies)
    return not stalls and not any(seen.problem for seen in seed.observed.values())


def _best_first(seeds: list[Seed]) -> list[Seed]:
    """A case that is refused at once has wrong arguments already, so it serves only if no other can."""
    taken = [seed for seed in seeds if all(s.requests or not s.error for s in seed.observed.values())]
    return sorted(
        taken or seeds, key=lambda seed: (bool(seed.differing), any(s.error for s in seed.observed.values()))
    )


def _share_budget(seeds: list[Seed]) -> Iterator[tuple[list[Trial], set[int]]]:
    """The first case of a call is swept whole if it can be. The others share what is left."""
    costs = {seed.case.name: _cost(seed) for seed in seeds}
    distinct, lookalikes = _trials(seeds)
    first = [trial for trial in distinct if trial.seed is seeds[0]]
    others = distinct[len(first) :]
    spent = 0.0
    for trials, most, least in (
        (first, BUDGET, 0),
        (others, BUDGET, BUDGET / 3),
        (lookalikes, LOOKALIKE_BUDGET, 0),
    ):
        limit = max(most, spent + least)
        affordable = set()
        for index in _in_turns([((t.seed.case.name, *t.changes[0].place), i) for i, t in enumerate(trials)]):
            if spent >= limit:
                break
            spent += costs[trials[index].seed.case.name]
            affordable.add(index)
        yield trials, affordable


def _trials(seeds: list[Seed]) -> tuple[list[Trial], list[Trial]]:
    """Those that are new for their way through the call, and those that an earlier case seems to cover."""
    distinct: dict[Hashable, Trial] = {}
    lookalikes: list[Trial] = []
    for seed in seeds:
        for change in (*argument_changes(seed), *reply_changes(seed)):
            # Settings are read before the call, and a hang is slow to try, so one way is enough for those.
            once = change.place[0] == "config" or change.hazard.rule == "hang"
            key = None if once else seed.route, change.place, change.hazard.label
            trial = Trial(seed, (change,))
            if distinct.setdefault(key, trial).seed is not seed and not once and len(lookalikes) < BUDGET:
                lookalikes.append(trial)
    return list(distinct.values()), lookalikes


def _in_turns(places: list[tuple[tuple[str | int, ...], int]]) -> list[int]:
    """The numbers, with the branches of their places taking turns, so that a large one starves no other."""
    here, branches = [], defaultdict(list)
    for place, number in places:
        if place:
            branches[place[0]].append((place[1:], number))
        else:
            here.append(number)
    rounds = zip_longest(here, *map(_in_turns, branches.values()))
    return [number for each in rounds for number in each if number is not None]


def _cost(seed: Seed) -> float:
    case = seed.case
    size = min(max(len(repr((case.config, case.args, case.input))) / 500, 1), _HIGHEST_SIZE_COST)
    return size + (10 * seed.requests if case.service else 3 * max(seed.requests - 1, 0))
