"""What the SDKs did over several runs, and how a value changes between them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ..judge.compare import equal
from ..model.observation import Observation

Runs = Sequence[Mapping[str, Observation]]

Samples = Sequence[Sequence[Any]]
"""The values at one place: for each SDK, one for each run."""

Pace = Literal["never", "with each process", "with each call"]


class Evidence(NamedTuple):
    """The runs of one case."""

    runs: Runs
    fresh: int
    """How many of the runs, the last ones, each had a process of their own."""
    lag: float
    """The most seconds by which one SDK's first run can have followed another's."""


class Unlike(Exception):
    """The SDKs' values vary, and one matcher for all would hide a difference. The message names it."""


def varies(runs: Sequence[Any]) -> bool:
    return not all(equal(runs[0], value) for value in runs[1:])


def pace(runs: Sequence[Any], fresh: int) -> Pace:
    """When one SDK's value changes."""
    if not varies(runs):
        return "never"
    shared = len(runs) - fresh
    # A value that seldom changes can stand still through one process by chance, but not move with each.
    moved = sum(not equal(runs[0], value) for value in runs[shared:])
    return "with each process" if not varies(runs[:shared]) and 2 * moved > fresh else "with each call"


def require_one_pace(paces: Sequence[Pace]) -> None:
    if "never" in paces:
        raise Unlike("it is constant in one SDK and varies in another")
    if len(set(paces)) > 1:
        raise Unlike("it changes with each call in one SDK and with each process in another")
