"""Reads a model of format 1, and refuses all that can be known to be wrong without a state."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .. import _arguments as check
from ._assertions import OPS, operand_fault
from ._binding import references, text_names
from ._errors import ModelError
from ._model_data import model_data
from ._parameters import is_settable_header
from ._values import is_pointer

if TYPE_CHECKING:
    from ._description import Description

MAX_STEPS = 64
_MAX_STATE_VARIABLES = 32
_MAX_VARIABLES = 64
_MAX_ASSERTIONS = 32
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
READS = ("GET", "HEAD", "OPTIONS")
_STEP_OPTIONS = (
    *("description", "requires", "set", "parameters", "headers", "body", "read_only"),
    *("status", "negative", "capture", "assert", "poll"),
)
_RANGES = ("2XX", "3XX", "4XX", "5XX")
_POLL = {"attempts": (1, 1000), "interval_ms": (0, 60_000)}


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
    statuses: tuple[str, ...]
    """Those that are expected, each a number or a range such as `2XX`."""
    headers: dict[str, Any]
    """By lower-case name."""
    source: dict[str, Any]
    """The step as written."""


@dataclass(frozen=True)
class Model:
    name: str
    initial: dict[str, Any]
    steps: tuple[Step, ...]
    explicit: bool
    """One path was written out, as `steps`."""
    first_paths: tuple[tuple[int, ...], ...]
    """Paths to run ahead of the generated ones, as indexes into `steps`."""


def read_model(data: object, description: "Description") -> Model:
    optional = ("description", "steps", "transitions", "first_paths")
    source = _fields(model_data(data), "model", ("format", "name", "initial"), optional)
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
    model = Model(source["name"], initial, steps, explicit, _first_paths(source, steps))
    _check_references(model)
    return model


def _first_paths(source: dict[str, Any], steps: tuple[Step, ...]) -> tuple[tuple[int, ...], ...]:
    if "first_paths" in source and "steps" in source:
        raise ModelError("model.first_paths goes with transitions, not steps.")
    ids = [step.id for step in steps]
    paths = _list(source.get("first_paths", []), "model.first_paths", 0, MAX_STEPS)
    for number, path in enumerate(paths):
        for position, name in enumerate(_list(path, f"model.first_paths[{number}]", 1, MAX_STEPS)):
            if name not in ids:
                raise ModelError(f"model.first_paths[{number}][{position}] must be the id of a transition.")
    return tuple(tuple(map(ids.index, path)) for path in paths)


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
    headers = _headers(source.get("headers", {}), f"{place}.headers")
    in_headers = references(list(headers.values()), f"{place}.headers")
    negative = _flag(source, "negative", place)
    statuses = _statuses(source, negative, place)
    captures = _captures(source.get("capture", {}), f"{place}.capture", initial)
    expects = _assertions(source.get("assert", []), f"{place}.assert")
    operation = description.operation(source["operationId"])
    try:
        operation.check_inputs(sorted(parameters), "body" in source, negative, headers.get("content-type"))
        if "status" not in source:
            operation.check_declares(400 if negative else 200)
    except ModelError as error:
        raise ModelError(f"{place}: {error}") from None
    writes = _writes(source, operation.method, place)
    if "poll" in source:
        _check_poll(source["poll"], f"{place}.poll", writes)
    return Step(
        id=step_id,
        operation_id=source["operationId"],
        method=operation.method,
        path=operation.path,
        writes=writes,
        requires=requires,
        set=assigned,
        captures=captures,
        references=tuple(sorted({*targets, *in_headers, *in_body, *expects})),
        targets=targets,
        expects=expects,
        checks=bool(source.get("assert")),
        statuses=statuses,
        headers=headers,
        source=source,
    )


def _flag(source: dict[str, Any], key: str, place: str) -> bool:
    value = source.get(key, False)
    if not isinstance(value, bool):
        raise ModelError(f"{place}.{key} must be a boolean.")
    return value


def _writes(source: dict[str, Any], method: str, place: str) -> bool:
    read_only = _flag(source, "read_only", place)
    if read_only and method not in (*READS, "POST"):
        raise ModelError(f"{place}.read_only is for reads by POST, and this is a {method}.")
    return not read_only and method not in READS


def _statuses(source: dict[str, Any], negative: bool, place: str) -> tuple[str, ...]:
    given = source.get("status", "4XX" if negative else "2XX")
    statuses = given if isinstance(given, list) else [given]
    low, high, ranges = (400, 499, ("4XX",)) if negative else (200, 599, _RANGES)
    if not statuses or not all(
        each in ranges or low <= (check.as_integer(each) or 0) <= high for each in statuses
    ):
        raise ModelError(
            f"{place}.status must be a whole number from {low} to {high}, "
            'a range such as "4XX", or a list of them.'
        )
    return tuple(map(str, statuses))


def _headers(value: object, place: str) -> dict[str, Any]:
    headers: dict[str, Any] = {}
    for name, given in _object(value, place).items():
        if not is_settable_header(name):
            raise ModelError(
                f"{place} names {check.describe(name)}, which is not a header that a model can set."
            )
        if name.lower() in headers:
            raise ModelError(f"{place} repeats the header {name.lower()}.")
        is_reference = isinstance(given, dict) and ("$from" in given or bool(text_names(given)))
        if isinstance(given, list | dict) and not is_reference:
            raise ModelError(f"{place}.{name} must be text, null, a $from, or a $text with a {{name}} in it.")
        if name.lower() == "content-type" and not isinstance(given, str):
            raise ModelError(f"{place}.{name} must be a constant string.")
        headers[name.lower()] = given
    return headers


def _check_poll(value: object, place: str, writes: bool) -> None:
    for key, given in _fields(value, place, (), tuple(_POLL)).items():
        low, high = _POLL[key]
        if check.as_integer(given) is None or not low <= given <= high:
            raise ModelError(f"{place}.{key} must be a whole number from {low} to {high}.")
    if writes:
        raise ModelError(f"{place} would repeat a write. If this POST only reads, set read_only.")


def _captures(value: object, place: str, initial: dict[str, Any]) -> tuple[str, ...]:
    pointers = _object(value, place)
    for name in sorted(pointers):
        if name in initial:
            raise ModelError(f"{place} would overwrite the state variable {check.describe(name)}.")
        _check_capture(pointers[name], f"{place}.{name}")
    return tuple(sorted(pointers))


def _check_capture(value: object, place: str) -> None:
    if not isinstance(value, dict):
        _check_pointer(value, place)
        return
    key, optional = ("cookie", ()) if "cookie" in value else ("header", ("segment",))
    if not check.is_non_blank(_fields(value, place, (key,), optional)[key]):
        raise ModelError(f"{place}.{key} must be a name.")
    if (check.as_integer(value.get("segment", -1)) or 0) >= 0:
        raise ModelError(f"{place}.segment must count from the end of the path: -1 is the last.")


def _assertions(value: object, place: str) -> tuple[str, ...]:
    """The names that the assertions refer to."""
    items = _list(value, place, 0, _MAX_ASSERTIONS)
    names = {name for i, item in enumerate(items) for name in _assertion(item, f"{place}[{i}]")}
    _distinct([item["id"] for item in items], place)
    return tuple(sorted(names))


def _assertion(value: object, place: str) -> tuple[str, ...]:
    source = _fields(value, place, ("id", "pointer", "op"), ("expected", "description"))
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
        raise ModelError(f"{place} holds constants only: $from and $text have no meaning there.")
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
    if not isinstance(fields.get("description", ""), str):
        raise ModelError(f"{place}.description must be a string.")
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
