"""Differences, grouped by what is wrong."""

from typing import NamedTuple

from .case import Case
from .verdict import Difference


class Drift(NamedTuple):
    """One thing that one SDK has wrong in one case."""

    case: Case
    sdk: str
    difference: Difference | None
    """None where the verdict has only a message, as for a crash."""


class Cause(NamedTuple):
    id: str
    """Short, and the same on every run."""
    summary: str
    """Who is at fault, and what is wrong."""
    sdks: tuple[str, ...]
    cases: tuple[str, ...]
    """The names of its cases, or for `surface` of its methods."""
    drifts: tuple[Drift, ...] = ()
    """The first is its example."""
    reason: str = ""
    """Why it is accepted, if it is."""
