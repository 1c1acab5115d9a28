"""The single requests of a probe, each as the inputs of a step."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from .._json import canonical
from ._errors import ModelError
from ._generation import PLAIN, Variety
from ._operation import Operation
from ._parameters import Parameter
from ._random import Random, derive
from ._values import MISSING

Inputs = dict[str, Any]
"""`parameters`, and `body` if there is one."""

_FULL = Variety(optional=4)


def step_id(name: str, taken: list[str]) -> str:
    """An operation's name, as a step may be called."""
    stem = "_".join(re.findall(r"[A-Za-z0-9_-]+", name))[:60] or "operation"
    return next(id for n in count(1) if (id := stem if n == 1 else f"{stem}_{n}") not in taken)


def cases(operation: Operation, seed: int) -> Iterator[Inputs | None]:
    """What is required; the whole body; everything; then by turns one optional input, and a mix with edges.

    It has no end. None stands for a case that could not be made, or that has been given before.
    """
    seen = set()
    for inputs in _proposals(operation, seed):
        key = canonical(inputs)
        yield None if key in seen else inputs
        seen.add(key)


def _proposals(operation: Operation, seed: int) -> Iterator[Inputs | None]:
    least, full = _generated(operation, seed, PLAIN, 0), _generated(operation, seed, _FULL, 4)
    yield least
    yield _generated(operation, seed, _FULL, 0)
    yield full
    singles = _singles(least, full) if least and full else []
    for turn in count():
        yield from singles[turn : turn + 1]
        share = 1 + turn % 4
        yield _generated(operation, derive(seed, str(turn)), Variety(share, turn % 3 < 2), share // 2)


def _singles(least: Inputs, full: Inputs) -> list[Inputs]:
    """A bad value in one optional input gets the request refused, which would hide what the others do."""
    singles = []
    for key in ("body", "parameters"):
        given, offered = least.get(key, {}), full.get(key)
        if isinstance(given, dict) and isinstance(offered, dict):
            singles += [
                least | {key: given | {name: offered[name]}} for name in sorted(offered.keys() - given.keys())
            ]
    return singles


def _generated(operation: Operation, seed: int, variety: Variety, parameter_share: int) -> Inputs | None:
    random = Random(derive(seed, "parameters"))
    chosen = [
        each
        for each in operation.parameters
        if _is_optional(operation, each) and random.below(4) < parameter_share
    ]
    values = {each.name: _optional(operation, each, seed, variety) for each in chosen}
    offer = operation.body.offer() if variety.optional and operation.method not in ("GET", "HEAD") else None
    try:
        body = operation.generate(offer.schema, "body", seed, variety) if offer else MISSING
        given = {name: value for name, value in values.items() if value is not MISSING}
        parameters, body = operation.complete(given, body, seed, variety=variety)
    except ModelError:
        return None
    return {"parameters": parameters} | ({} if body is MISSING else {"body": body})


def _is_optional(operation: Operation, parameter: Parameter) -> bool:
    is_unique = sum(other.name == parameter.name for other in operation.parameters) == 1
    return is_unique and not (parameter.required or parameter.unsupported or operation.is_key(parameter))


def _optional(operation: Operation, parameter: Parameter, seed: int, variety: Variety) -> Any:
    """`MISSING` if its value cannot be made or spelled, so that the rest of the request is still sent."""
    try:
        value = operation.generate(parameter.schema, parameter.name, seed, variety)
        parameter.pairs(value, parameter.name)
    except ModelError:
        return MISSING
    return value
