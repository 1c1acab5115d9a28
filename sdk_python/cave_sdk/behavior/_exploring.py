"""The paths after the first, aimed at runs of transitions that have not been tried."""

from collections import Counter
from collections.abc import Iterator

from ._machine import Machine, Path, families
from ._model import Model
from ._planning import Plan, least, plan_of, plan_path
from ._random import Random, derive

_RUN_WEIGHTS = (1, 2, 4, 8)
"""How much it counts against a transition that it has followed the last 1, 2, 3 and 4 before."""


def explore(model: Model, steps: int, seed: int, paths: int) -> Iterator[Plan]:
    """Up to `paths` different paths, starting with the one that `plan_path` gives."""
    first = plan_path(model, steps, seed)
    yield first
    if model.explicit:
        return
    explorer = _Explorer(model, Random(derive(seed, "explore")))
    explorer.remember(first.path)
    seen = {first.path}
    for turn in range(1, paths):
        plan = explorer.walk(steps, explorer.focus(turn))
        if plan.path not in seen:
            seen.add(plan.path)
            yield plan


class _Explorer:
    def __init__(self, model: Model, random: Random) -> None:
        self._steps = model.steps
        self._machine = Machine(model)
        self._family = families(model)
        self._random = random
        self._tried: Counter[Path] = Counter()

    def focus(self, turn: int) -> set[int]:
        """In turn: one family, everything, and each of those with some transitions left out.

        Leaving transitions out lets the others repeat, and keeps one from undoing another's damage.
        """
        chosen = list(range(len(self._steps)))
        if turn % 2:
            family = self._family[self._random.below(len(chosen))]
            chosen = [index for index in chosen if self._family[index] == family]
        if turn % 4 in (3, 0):
            chosen = [index for index in chosen if self._steps[index].checks or self._random.below(3)]
        return set(chosen)

    def remember(self, path: Path) -> None:
        for position, index in enumerate(path):
            self._tried.update(self._runs(self._recent(path[:position]), index))

    def walk(self, steps: int, focus: set[int]) -> Plan:
        model = self._machine.model
        state = self._machine.start
        path: Path = ()
        while len(path) < steps:
            enabled = self._machine.enabled(state)
            if not enabled:
                return plan_of(model, path, "no_enabled_transition")
            choices = [index for index in enabled if index in focus] or enabled
            recent = self._recent(path)
            scores = [self._staleness(recent, index) for index in choices]
            index = self._check_first(path, enabled, least(choices, scores, self._random))
            self._tried.update(self._runs(recent, index))
            path += (index,)
            state = self._machine.after(state, index)
        return plan_of(model, path, "step_budget")

    def _recent(self, path: Path) -> dict[int, Path]:
        """Each family's latest transitions: those of another family do not break a run."""
        recent: dict[int, Path] = {}
        for index in path:
            family = self._family[index]
            recent[family] = (*recent.get(family, ()), index)[-len(_RUN_WEIGHTS) :]
        return recent

    def _runs(self, recent: dict[int, Path], index: int) -> list[Path]:
        before = recent.get(self._family[index], ())
        return [(*before[-length:], index) for length in range(1, len(_RUN_WEIGHTS) + 1)]

    def _staleness(self, recent: dict[int, Path], index: int) -> int:
        runs = self._runs(recent, index)
        return sum(weight * self._tried[run] for weight, run in zip(_RUN_WEIGHTS, runs, strict=True))

    def _check_first(self, path: Path, enabled: list[int], index: int) -> int:
        """A new baseline would hide what the writes since the last one did, so compare with it first."""
        captures = self._steps[index].captures
        for check in enabled:
            if any(name in captures for name in self._steps[check].expects):
                latest = (past for past in reversed(path) if past == check or self._steps[past].writes)
                if next(latest, check) != check:
                    return check
        return index
