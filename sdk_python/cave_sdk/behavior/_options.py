"""The options of `plan` and `run`, with their defaults and limits."""

from collections.abc import Mapping
from dataclasses import dataclass

from .. import _arguments as check
from .._errors import InvalidArgumentError
from ._model import MAX_STEPS

_LONGEST_MS = 2**31 - 1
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
    seed: int = 42
    steps: int = 32
    paths: int = 100
    shrink_budget: int = 32
    timeout_ms: int = 1500
    total_timeout_ms: int = 60_000


def read_options(unknown: Mapping[str, object], **given: object) -> Options:
    """`None` stands for the default of a number. A flag must be a boolean."""
    if unknown:
        raise InvalidArgumentError(f"{check.describe(min(unknown))} is not an option here.")
    values = {
        name: check.integer(value, name, *_RANGES[name]) if name in _RANGES else check.boolean(value, name)
        for name, value in given.items()
        if value is not None or name not in _RANGES
    }
    return Options(**values)  # type: ignore[arg-type]
