"""The options of `plan`, `run` and `probe`, with their defaults and limits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .. import _arguments as check
from .._errors import InvalidArgumentError
from ._model import MAX_STEPS
from ._verdicts import WAIVABLE

_LONGEST_MS = 2**31 - 1
_LONGEST_TIME = 1_000_000
_RANGES = {
    "seed": (0, 2**32 - 1),
    # A witness must fit in a model.
    "steps": (1, MAX_STEPS),
    "paths": (1, 100_000),
    "shrink_budget": (0, 128),
    "timeout_ms": (1, _LONGEST_MS),
    "total_timeout_ms": (1, _LONGEST_MS),
}


@dataclass(frozen=True)
class Options:
    allow_reset: bool = False
    allow_write: bool = False
    shrink_write: bool = False
    allow_remote: bool = False
    check_permissions: bool = False
    explain: bool = False
    seed: int = 42
    steps: int = 32
    paths: int = 100
    shrink_budget: int = 32
    timeout_ms: int = 1500
    total_timeout_ms: int = 60_000
    time: float | None = None
    waive: tuple[str, ...] = ()


def read_options(unknown: Mapping[str, object], **given: object) -> Options:
    """`None` stands for the default of all but a flag, which must be a boolean."""
    if unknown:
        raise InvalidArgumentError(f"{check.describe(min(unknown))} is not an option here.")
    values = {name: read for name, value in given.items() if (read := _read(name, value)) is not None}
    if "time" in values:
        # The usual time is left for the last step, and for shrinking.
        total = math.ceil(values["time"] * 1000) + Options.total_timeout_ms
        values = {"paths": check.MAX_SAFE_INTEGER, "total_timeout_ms": total} | values
    return Options(**values)


def _read(name: str, value: object) -> Any:
    if name not in (*_RANGES, "time", "waive"):
        return check.boolean(value, name)
    if value is None:
        return None
    if name == "waive":
        return tuple(
            check.choice(kind, "Each kind in waive", WAIVABLE) for kind in check.sequence(value, name)
        )
    if name == "time" and not 0 < check.number(value, name) <= _LONGEST_TIME:
        raise check.refusal(name, f"a number of seconds above 0, and at most {_LONGEST_TIME}", value)
    return value if name == "time" else check.integer(value, name, *_RANGES[name])
