"""The first path through a model."""

from dataclasses import dataclass

from ._errors import ModelError
from ._machine import Machine, Path
from ._model import Model
from ._random import Random


@dataclass(frozen=True)
class Plan:
    path: Path
    covered: tuple[str, ...]
    stop_reason: str
    """`step_budget`, `no_enabled_transition`, or `end_of_steps` for a path that the model writes out."""


def plan_path(model: Model, steps: int, seed: int) -> Plan:
    """The first that the model writes out, else a generated one."""
    return next(iter(written_plans(model)), None) or generated_plan(model, steps, seed)


def written_plans(model: Model) -> list[Plan]:
    machine = Machine(model)
    paths = [tuple(range(len(model.steps)))] if model.explicit else model.first_paths
    for number, path in enumerate(paths):
        if (stuck := machine.runnable_length(path)) < len(path):
            place = "" if model.explicit else f"model.first_paths[{number}][{stuck}]: "
            raise ModelError(
                f"{place}step {model.steps[path[stuck]].id} cannot run: the steps before it do not meet its"
                " preconditions or do not capture what it refers to."
            )
    return [plan_of(model, path, "end_of_steps") for path in paths]


def generated_plan(model: Model, steps: int, seed: int) -> Plan:
    """Up to `steps` transitions, the less visited first."""
    machine = Machine(model)
    random = Random(seed)
    state = machine.start
    visits = [0] * len(model.steps)
    path: list[int] = []
    while len(path) < steps:
        enabled = machine.enabled(state)
        if not enabled:
            return plan_of(model, tuple(path), "no_enabled_transition")
        index = least(enabled, [visits[index] for index in enabled], random)
        visits[index] += 1
        path.append(index)
        state = machine.after(state, index)
    return plan_of(model, tuple(path), "step_budget")


def plan_of(model: Model, path: Path, stop_reason: str) -> Plan:
    return Plan(path, ids_among(model, set(path)), stop_reason)


def ids_among(model: Model, indexes: set[int]) -> tuple[str, ...]:
    """The ids, in the model's order."""
    return tuple(step.id for index, step in enumerate(model.steps) if index in indexes)


def least(choices: list[int], scores: list[int], random: Random) -> int:
    lowest = min(scores)
    tied = [choice for choice, score in zip(choices, scores, strict=True) if score == lowest]
    return tied[random.below(len(tied))]
