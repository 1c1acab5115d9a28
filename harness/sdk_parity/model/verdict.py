"""What the judge decided."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from .case import Case

Status = Literal["pass", "known", "skipped", "fail", "error"]


class Difference(NamedTuple):
    at: str
    expected: Any
    actual: Any
    note: str = ""
    reason: str = ""
    """Why `known` accepts it, if it does."""


class Verdict(NamedTuple):
    status: Status
    message: str = ""
    differences: tuple[Difference, ...] = ()
    accepted: tuple[Difference, ...] = ()
    """The differences that `known` covers."""
    output: str = ""
    exchange: dict[str, Any] | None = None
    """All that the SDK did, in the words of `expect`. Kept only on request."""
    stale: tuple[str, ...] = ()
    """The places of `known` that no longer differ."""

    @property
    def ok(self) -> bool:
        return self.status in ("pass", "known", "skipped")


class CaseResult(NamedTuple):
    case: Case
    verdicts: Mapping[str, Verdict]
    unanimous: bool = False
    """The SDKs agree with each other, and not with the contract."""
    seconds: float = 0
    """Its share of the run's time."""

    @property
    def status(self) -> Status:
        """The worst of its verdicts."""
        statuses = {verdict.status for verdict in self.verdicts.values()}
        if len(statuses) == 1:
            return statuses.pop()
        order: tuple[Status, ...] = ("error", "fail", "known", "pass")
        return next(status for status in order if status in statuses)

    @property
    def ok(self) -> bool:
        return self.status in ("pass", "known", "skipped")


class CheckResult(NamedTuple):
    sdks: tuple[str, ...]
    cases: list[CaseResult]
    partial: str = ""
    """How the run was partial, in words."""
    selected: tuple[str, ...] = ()
    """The ids of the causes that were asked for. Only their cases are here."""
    red_elsewhere: bool = False
    """A case that those causes leave out is red."""

    @property
    def ok(self) -> bool:
        return not self.red_elsewhere and all(case.ok for case in self.cases)
