"""A model as a state machine: what may run when, known without sending anything."""

from typing import Any

from ._model import Model, Step
from ._values import MISSING, same

Path = tuple[int, ...]
"""Indexes into `Model.steps`."""
State = tuple[int, ...]
"""For each variable a number that stands for its value; for each capture, whether it is bound."""
Slots = list[tuple[int, int]]
"""Positions in a state, each with a value's number."""


class Machine:
    def __init__(self, model: Model) -> None:
        captures = {name for step in model.steps for name in (*step.captures, *step.references)}
        self.model = model
        self.names = sorted(captures | model.initial.keys())
        self._values: list[Any] = [MISSING]
        self.start: State = tuple(self._number(model.initial.get(name, MISSING)) for name in self.names)
        self.guards = [self._slots(step.requires, self.captured(step)) for step in model.steps]
        self.effects = [self._slots(step.set, step.captures) for step in model.steps]

    def captured(self, step: Step) -> tuple[str, ...]:
        """The step's references that are not state variables."""
        return tuple(name for name in step.references if name not in self.model.initial)

    def allows(self, state: State, index: int) -> bool:
        return all(state[slot] == value for slot, value in self.guards[index])

    def enabled(self, state: State) -> list[int]:
        return [index for index in range(len(self.guards)) if self.allows(state, index)]

    def after(self, state: State, index: int) -> State:
        changed = list(state)
        for slot, value in self.effects[index]:
            changed[slot] = value
        return tuple(changed)

    def runnable_length(self, path: Path) -> int:
        state = self.start
        for position, index in enumerate(path):
            if not self.allows(state, index):
                return position
            state = self.after(state, index)
        return len(path)

    def _slots(self, values: dict[str, Any], bound: tuple[str, ...]) -> Slots:
        pairs = [*values.items(), *((name, True) for name in bound)]
        return [(self.names.index(name), self._number(value)) for name, value in pairs]

    def _number(self, value: Any) -> int:
        for number, known in enumerate(self._values):
            if same(known, value):
                return number
        self._values.append(value)
        return len(self._values) - 1


def share_collection(left: Step, right: Step) -> bool:
    """Whether one's path, up to its first parameter, lies within the other's."""
    first, second = (step.path.split("{")[0].rstrip("/") + "/" for step in (left, right))
    return first.startswith(second) or second.startswith(first)


def families(model: Model) -> list[int]:
    """For each step, the first of those linked to it through variables, captures or a collection."""
    names = [{*step.requires, *step.set, *step.captures, *step.references} for step in model.steps]
    family = list(range(len(model.steps)))
    for index, step in enumerate(model.steps):
        for other in range(index):
            if names[index] & names[other] or share_collection(step, model.steps[other]):
                low, high = sorted((family[index], family[other]))
                family = [low if member == high else member for member in family]
    return family
