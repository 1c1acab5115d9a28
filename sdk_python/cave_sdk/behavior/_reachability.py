"""Refuses a transition that no path can ever enable: what it asserts would never be checked."""

from .. import _arguments as check
from ._errors import ModelError
from ._machine import Machine, Slots
from ._model import Model

_BUDGET = 5000
"""The most sets of conditions to look at for one question. Past that, the answer is taken to be yes."""


def check_reachable(model: Model) -> None:
    if model.explicit:
        return
    machine = Machine(model)
    search = _Search(machine)
    for step, guard in zip(model.steps, machine.guards, strict=True):
        for slot, value in sorted(guard, key=lambda condition: machine.names[condition[0]]):
            if machine.names[slot] in step.requires and not search.is_ever_set(slot, value):
                raise ModelError(
                    f"Transition {step.id} can never run: {check.describe(machine.names[slot])} does not "
                    "start with the value that it requires, and no transition sets that value."
                )
    for step, guard in zip(model.steps, machine.guards, strict=True):
        if not all(search.may_hold([condition]) for condition in guard) or not search.may_hold(guard):
            raise ModelError(
                f"Transition {step.id} can never run: no path meets all that it requires and refers to."
            )


class _Search:
    """Goes backwards from the conditions, so that variables which have no bearing on them cost nothing."""

    def __init__(self, machine: Machine) -> None:
        self._start = machine.start
        self._steps = [
            (dict(guard), dict(effect)) for guard, effect in zip(machine.guards, machine.effects, strict=True)
        ]
        self._known: dict[frozenset[tuple[int, int]], bool] = {}

    def is_ever_set(self, slot: int, value: int) -> bool:
        return self._start[slot] == value or any(effect.get(slot) == value for _, effect in self._steps)

    def may_hold(self, conditions: Slots) -> bool:
        goal = frozenset(conditions)
        if goal not in self._known:
            self._known[goal] = self._search(dict(goal))
        return self._known[goal]

    def _search(self, goal: dict[int, int]) -> bool:
        pending, seen = [goal], {frozenset(goal.items())}
        while pending and len(seen) <= _BUDGET:
            goal = pending.pop()
            if self._unmet(goal) == 0:
                return True
            causes = [before for step in self._steps if (before := _before(goal, *step)) is not None]
            for before in sorted(causes, key=lambda each: -self._unmet(each)):
                if (key := frozenset(before.items())) not in seen:
                    seen.add(key)
                    pending.append(before)
        return bool(pending)

    def _unmet(self, goal: dict[int, int]) -> int:
        return sum(self._start[slot] != value for slot, value in goal.items())


def _before(goal: dict[int, int], guard: dict[int, int], effect: dict[int, int]) -> dict[int, int] | None:
    """What must hold for the step to bring the goal about. None if it does nothing for it, or undoes it."""
    touched = goal.keys() & effect.keys()
    if not touched or any(effect[slot] != goal[slot] for slot in touched):
        return None
    rest = {slot: value for slot, value in goal.items() if slot not in touched}
    return rest | guard if all(guard.get(slot, value) == value for slot, value in rest.items()) else None
