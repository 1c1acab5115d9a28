"""Explore, confirm, shrink and replay. The caller runs each sequence that is yielded, after one reset."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Literal

from ._exploring import explore
from ._machine import Path
from ._model import Model
from ._planning import ids_among
from ._shrinking import Shrinker


@dataclass(frozen=True)
class Settings:
    seed: int
    steps: int
    paths: int
    shrink_budget: int
    may_repeat: bool
    """Whether more than one sequence may run."""
    has_time: Callable[[], bool] | None = None
    """If it is given, exploring goes on for as long as it says."""


@dataclass(frozen=True)
class Outcome:
    kind: Literal["passed", "failed", "incomplete"]
    executed: int
    """The steps sent, the failing one included."""
    fingerprint: str | None = None
    reason: str | None = None
    """Why it is incomplete."""
    check: Any = None
    status: int | None = None
    """That of the failing step's reply."""
    trace: Any = None


@dataclass
class Finding:
    complete: bool = False
    """Every chosen path ran to its end and passed."""
    paths_run: int = 0
    covered_transitions: tuple[str, ...] = ()
    stop_reason: str = ""
    """The first plan's if complete, `time`, `failure`, or the reason of the incomplete outcome."""
    failure: Outcome | None = None
    confirmed: bool = False
    original: Path = ()
    """The whole planned path that failed."""
    witness: Path = ()
    shrink_attempts: int = 0
    shrink_reason: str | None = None
    """`local_minimum`, `budget`, `repeat_not_allowed`, `not_reproduced` or `interrupted`."""
    reset_count: int = 0
    resets_after_find: int = 0


def search(model: Model, settings: Settings) -> Generator[Path, Outcome, Finding]:
    finding = Finding()
    cleared: list[Path] = []
    covered: set[int] = set()
    paths = settings.paths if settings.may_repeat else 1
    for plan in explore(model, settings.steps, settings.seed, paths, settings.has_time is not None):
        outcome = yield plan.path
        finding.paths_run += 1
        finding.reset_count += 1
        covered.update(plan.path[: outcome.executed])
        finding.covered_transitions = ids_among(model, covered)
        if outcome.kind == "incomplete":
            finding.stop_reason = outcome.reason or "incomplete"
            return finding
        if outcome.kind == "failed":
            finding.stop_reason = "failure"
            finding.failure = outcome
            finding.original = plan.path
            finding.witness = plan.path[: outcome.executed]
            cleared.append(finding.witness[:-1])
            finding.shrink_reason = yield from _minimize(model, settings, finding, cleared)
            return finding
        finding.stop_reason = finding.stop_reason or plan.stop_reason
        if settings.has_time is not None and not settings.has_time():
            finding.stop_reason = "time"
            break
        cleared.append(plan.path)
    finding.complete = True
    return finding


def _minimize(
    model: Model, settings: Settings, finding: Finding, cleared: list[Path]
) -> Generator[Path, Outcome, str]:
    if not settings.may_repeat:
        return "repeat_not_allowed"
    outcome = yield from _rerun(finding, finding.witness)
    if not _reproduces(finding, outcome):
        return "interrupted" if outcome.kind == "incomplete" else "not_reproduced"
    finding.confirmed = True
    status = outcome.status
    shrinker = Shrinker(model, finding.witness, cleared)
    while (candidate := shrinker.propose()) and finding.shrink_attempts < settings.shrink_budget:
        finding.shrink_attempts += 1
        outcome = yield from _rerun(finding, candidate)
        if outcome.kind == "incomplete":
            return "interrupted"
        # With another status the step may fail only because it has lost what made it valid.
        if _reproduces(finding, outcome) and outcome.status == status:
            shrinker.accept(outcome.executed)
            finding.witness = shrinker.witness
            finding.failure = outcome
        else:
            shrinker.reject()
    outcome = yield from _rerun(finding, finding.witness)
    if outcome.kind == "incomplete":
        return "interrupted"
    if not _reproduces(finding, outcome):
        finding.confirmed = False
        return "not_reproduced"
    return "budget" if candidate else "local_minimum"


def _rerun(finding: Finding, path: Path) -> Generator[Path, Outcome, Outcome]:
    finding.reset_count += 1
    finding.resets_after_find += 1
    return (yield path)


def _reproduces(finding: Finding, outcome: Outcome) -> bool:
    first = finding.failure
    return first is not None and outcome.kind == "failed" and outcome.fingerprint == first.fingerprint
