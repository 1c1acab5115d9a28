"""Reads a model of format 1, and refuses all that can be known to be wrong without a state."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .. import _arguments as check
from ._assertions import OPS, operand_fault
from ._binding import references
from ._errors import ModelError
from ._model_data import model_data
from ._values import is_pointer

if TYPE_CHECKING:
    from ._description import Description

MAX_STEPS = 64
_MAX_STATE_VARIABLES = 32
_MAX_VARIABLES = 64
_MAX_ASSERTIONS = 32
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_READS = ("GET", "HEAD", "OPTIONS")
_STEP_OPTIONS = ("requires", "set", "parameters", "body", "status", "negative", "capture", "assert")


@dataclass(frozen=True)
class Step:
    """A step or transition. Each tuple of names is sorted by code point."""

    id: str
    operation_id: str
    method: str
    path: str
    writes: bool
    requires: dict[str, Any]
    set: dict[str, Any]
    captures: tuple[str, ...]
    references: tuple[str, ...]
    """Every `$from` name, state variables included."""
    targets: tuple[str, ...]
    """The references in `parameters`."""
    expects: tuple[str, ...]
    """The references in assertions."""
    checks: bool
    source: dict[str, Any]
    """The step as written."""


@dataclass(frozen=True)
class Model:
    name: str
    initial: dict[str, Any]
    steps: tuple[Step, ...]
    explicit: bool
    """One path was written out, as `steps`."""


def read_model(data: object, description: "Description") -> Model:
    source = _fields(model_data(data), "model", ("format", "name", "initial"), ("steps", "transitions"))
    if check.as_integer(source["format"]) != 1:
        raise ModelError("model.format must be 1.")
    if not check.is_non_blank(source["name"]):
        raise ModelError("model.name must be a non-blank string.")
    initial = _constants(source["initial"], "model.initial")
    if len(initial) > _MAX_STATE_VARIABLES:
        raise ModelError(f"model.initial has more than {_MAX_STATE_VARIABLES} state variables.")
    explicit = "steps" in source
    if explicit == ("transitions" in source):
        raise ModelError("model must have either steps or transitions.")
    key = "steps" if explicit else "transitions"
    items = _list(source[key], f"model.{key}", 1, MAX_STEPS)
    steps = tuple(_step(item, f"model.{key}[{i}]", initial, description) for i, item in enumerate(items))
    _distinct([step.id for step in steps], f"model.{key}")
    if len(set(initial).union(*(step.captures for step in steps))) > _MAX_VARIABLES:
        raise ModelError(f"model has more than {_MAX_VARIABLES} state variables and captures in all.")
    model = Model(source["name"], initial, steps, explicit)
    _check_references(model)
    return model


def _step(value: object, place: str, initial: dict[str, Any], description: "Description") -> Step:
    source = _fields(value, place, ("id", "operationId"), _STEP_OPTIONS)
    step_id = _id(source["id"], f"{place}.id")
    if not isinstance(source["operationId"], str):
        raise ModelError(f"{place}.operationId must be a string.")
    requires = _state(source.get("requires", {}), f"{place}.requires", initial)
    assigned = _state(source.get("set", {}), f"{place}.set", initial)
    parameters = _object(source.get("parameters", {}), f"{place}.parameters")
    targets = references(list(parameters.values()), f"{place}.parameters")
    in_body = references(source.get("body"), f"{place}.body")
    _check_answer(source, place)
    captures = _captures(source.get("capture", {}), f"{place}.capture", initial)
    expects = _assertions(source.get("assert", []), f"{place}.assert")
    operation = description.operation(source["operationId"])
    try:
        operation.check_inputs(
            sorted(parameters), "body" in source, source.get("status"), source.get("negative", False)
        )
    except ModelError as error:
        raise ModelError(f"{place}: {error}") from None
    return Step(
        id=step_id,
        operation_id=source["operationId"],
        method=operation.method,
        path=operation.path,
        writes=operation.method not in _READS,
        requires=requires,
        set=assigned,
        captures=captures,
        references=tuple(sorted({*targets, *in_body, *expects})),
        targets=targets,
        expects=expects,
        checks=bool(source.get("assert")),
        source=source,
    )


def _check_answer(source: dict[str, Any], place: str) -> None:
    negative = source.get("negative", False)
    if not isinstance(negative, bool):
        raise ModelError(f"{place}.negative must be a boolean.")
    low, high = (400, 499) if negative else (200, 599)
    if "status" in source and not low <= (check.as_integer(source["status"]) or 0) <= high:
        raise ModelError(f"{place}.status must be a whole number from {low} to {high}.")


def _captures(value: object, place: str, initial: dict[str, Any]) -> tuple[str, ...]:
    pointers = _object(value, place)
    for name in sorted(pointers):
        if name in initial:
            raise ModelError(f"{place} would overwrite the state variable {check.describe(name)}.")
        _check_pointer(pointers[name], f"{place}.{name}")
    return tuple(sorted(pointers))


def _assertions(value: object, place: str) -> tuple[str, ...]:
    """The names that the assertions refer to."""
    items = _list(value, place, 0, _MAX_ASSERTIONS)
    names = {name for i, item in enumerate(items) for name in _assertion(item, f"{place}[{i}]")}
    _distinct([item["id"] for item in items], place)
    return tuple(sorted(names))


def _assertion(value: object, place: str) -> tuple[str, ...]:
    source = _fields(value, place, ("id", "pointer", "op"), ("expected",))
    _id(source["id"], f"{place}.id")
    _check_pointer(source["pointer"], f"{place}.pointer")
    op = source["op"]
    if op not in OPS:
        raise ModelError(f"{place}.op must be one of {', '.join(OPS)}.")
    if ("expected" in source) == (op in ("exists", "absent")):
        raise ModelError(
            f"{place}: {op} {'takes no' if 'expected' in source else 'needs an'} expected value."
        )
    expected = source.get("expected")
    names = references(expected, f"{place}.expected")
    if not (isinstance(expected, dict) and "$from" in expected) and (fault := operand_fault(op, expected)):
        raise ModelError(f"{place}: {fault}")
    return names


def _check_references(model: Model) -> None:
    """A transition may use what any other can capture first; a step, only what an earlier one has."""
    bound, waiting = set(model.initial), list(model.steps)
    while waiting:
        candidates = waiting[:1] if model.explicit else waiting
        ready = next((step for step in candidates if bound.issuperset(step.references)), None)
        if ready is None:
            name = min(set(waiting[0].references) - bound)
            raise ModelError(
                f"Step {waiting[0].id} refers to {check.describe(name)}, "
                "which is neither a state variable nor captured before it."
            )
        bound.update(ready.captures)
        waiting.remove(ready)


def _state(value: object, place: str, initial: dict[str, Any]) -> dict[str, Any]:
    constants = _constants(value, place)
    if unknown := constants.keys() - initial.keys():
        raise ModelError(f"{place} names {check.describe(min(unknown))}, which is not in model.initial.")
    return constants


def _constants(value: object, place: str) -> dict[str, Any]:
    constants = _object(value, place)
    if references(constants, place):
        raise ModelError(f"{place} holds constants only: $from has no meaning there.")
    return constants


def _fields(
    value: object, place: str, required: tuple[str, ...], optional: tuple[str, ...]
) -> dict[str, Any]:
    fields = _object(value, place)
    known = required + optional
    if unknown := fields.keys() - known:
        raise ModelError(
            f"{place} has the unknown key {check.describe(min(unknown))}. Use {', '.join(known)}."
        )
    for key in required:
        if key not in fields:
            raise ModelError(f"{place} lacks {key}.")
    return fields


def _object(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ModelError(f"{place} must be an object.")
    return value


def _list(value: object, place: str, low: int, high: int) -> list[Any]:
    if not (isinstance(value, list) and low <= len(value) <= high):
        raise ModelError(f"{place} must be a list of {low} to {high} items.")
    return value


def _id(value: object, place: str) -> str:
    if not (isinstance(value, str) and _ID.fullmatch(value)):
        raise ModelError(f"{place} must match {_ID.pattern}.")
    return value


def _check_pointer(value: object, place: str) -> None:
    if not (isinstance(value, str) and is_pointer(value)):
        raise ModelError(f"{place} must be a JSON Pointer, such as /items/0/id.")


def _distinct(ids: list[str], place: str) -> None:
    for position, name in enumerate(ids):
        if name in ids[:position]:
            raise ModelError(f"{place} repeats the id {name}.")
