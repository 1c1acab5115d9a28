"""The paths after the first, aimed at runs of transitions that have not been tried."""

from collections.abc import Iterator

from ._machine import Machine, Path, families
from ._model import Model, Step
from ._planning import Plan, generated_plan, least, plan_of, written_plans
from ._random import Random, derive

_RUN_LENGTHS = (1, 2, 3, 4, 5, 6)
_MAX_REPEATS = 100
"""So many known paths in a row mean that the model has few others. Looking on would only use up the time."""
_VIGILANCE = (0, 2, 4, 4)
"""After how many writes in four a path looks. Looking shows damage early, but may also repair it."""


def explore(model: Model, steps: int, seed: int, paths: int, repeats: bool = False) -> Iterator[Plan]:
    """Up to `paths` paths, starting with the one that `plan_path` gives. They differ, unless `repeats`."""
    written = written_plans(model)
    yield from written[:paths]
    if model.explicit:
        yield from (written[0] for _ in range(1, paths if repeats else 1))
    elif paths > len(written):
        yield from _generated(model, steps, seed, paths - len(written), repeats)


def _generated(model: Model, steps: int, seed: int, paths: int, repeats: bool) -> Iterator[Plan]:
    first = generated_plan(model, steps, seed)
    yield first
    explorer = _Explorer(model, Random(derive(seed, "explore")), first.path)
    seen = {first.path}
    last_new = 0
    for turn in range(1, paths):
        is_exhausted = turn > last_new + _MAX_REPEATS
        if is_exhausted and not repeats:
            return
        plan = explorer.walk(steps, turn)
        if plan.path not in seen:
            seen.add(plan.path)
            last_new = turn
            yield plan
        elif is_exhausted:
            yield plan


class _Explorer:
    def __init__(self, model: Model, random: Random, first: Path) -> None:
        self._steps = model.steps
        self._machine = Machine(model)
        self._family = families(model)
        self._random = random
        self._tried: set[Path] = set()
        self._recent: dict[int, Path] = {}
        """Each family's latest writes, and its last step. Another family's steps do not break a run."""
        for index in first:
            self._take(index)

    def walk(self, steps: int, turn: int) -> Plan:
        focus = self._focus(turn)
        vigilance = _VIGILANCE[self._random.below(len(_VIGILANCE))]
        self._recent.clear()
        state = self._machine.start
        path: list[int] = []
        while len(path) < steps:
            enabled = self._machine.enabled(state)
            if not enabled:
                return plan_of(self._machine.model, tuple(path), "no_enabled_transition")
            choice = self._choose([index for index in enabled if index in focus] or enabled, vigilance)
            index = self._check_first(path, enabled, choice)
            self._take(index)
            path.append(index)
            state = self._machine.after(state, index)
        return plan_of(self._machine.model, tuple(path), "step_budget")

    def _focus(self, turn: int) -> set[int]:
        """Every other path keeps to one family. Some leave transitions out, so that the rest repeat."""
        chosen = list(range(len(self._steps)))
        if turn % 2:
            family = self._family[self._random.below(len(chosen))]
            chosen = [index for index in chosen if self._family[index] == family]
        if turn % 5 == 0:
            chosen = [index for index in chosen if _looks(self._steps[index]) or self._random.below(3)]
        return set(chosen)

    def _choose(self, choices: list[int], vigilance: int) -> int:
        # Chance picks the family, or the one with the most untried runs would take every step.
        family = self._family[choices[self._random.below(len(choices))]]
        choices = [index for index in choices if self._family[index] == family]
        if recent := self._recent.get(family):
            if not self._steps[recent[-1]].writes:
                if self._random.below(4):
                    choices = [index for index in choices if index != recent[-1]] or choices
            elif self._random.below(4) < vigilance:
                looks = [index for index in choices if _looks(self._steps[index])]
                choices = looks or choices
        staleness = [sum(run in self._tried for run in self._runs(index)) for index in choices]
        return least(choices, staleness, self._random)

    def _runs(self, index: int) -> list[Path]:
        before = self._recent.get(self._family[index], ())
        return [(*before[-length:], index) for length in _RUN_LENGTHS]

    def _take(self, index: int) -> None:
        self._tried.update(self._runs(index))
        writes = [past for past in self._recent.get(self._family[index], ()) if self._steps[past].writes]
        self._recent[self._family[index]] = (*writes, index)[-len(_RUN_LENGTHS) :]

    def _check_first(self, path: list[int], enabled: list[int], index: int) -> int:
        """A new baseline would hide what the writes since the last one did, so compare with it first."""
        captures = self._steps[index].captures
        for check in enabled:
            if any(name in captures for name in self._steps[check].expects):
                latest = (past for past in reversed(path) if past == check or self._steps[past].writes)
                if next(latest, check) != check:
                    return check
        return index


def _looks(step: Step) -> bool:
    return not step.writes and (step.checks or bool(step.targets))
