"""Runs sequences against the service, and keeps what a report needs of them."""

import time
from collections.abc import Callable, Generator
from typing import Literal, TypeVar

from ._errors import Incomplete
from ._execution import Execution, Trace
from ._resets import Resetter
from ._search import Finding, Outcome
from ._service import Service
from ._verdicts import FailedCheck

Question = TypeVar("Question")
Answer = TypeVar("Answer")
T = TypeVar("T")


class History:
    def __init__(self) -> None:
        self.interruption: Incomplete | None = None
        self.notes: dict[str, FailedCheck] = {}
        """Each waived check once, by its fingerprint."""
        self.latest = Trace()

    def shown(self, finding: Finding) -> Trace:
        """That of the witness, else of the last path."""
        return finding.failure.trace if finding.failure else self.latest


class Session:
    """`seconds` is how long to explore for, if time decides that."""

    def __init__(self, service: Service, resets: Resetter | None, seconds: float | None) -> None:
        self.history = History()
        self._service = service
        self._resets = resets
        self._end = None if seconds is None else time.monotonic() + seconds
        self._is_first = True
        self._has_failed = False

    def has_time(self) -> bool:
        return self._end is None or time.monotonic() < self._end

    def attempt(self, execution: Execution, path: tuple[int, ...], *, reset: bool = True) -> Outcome:
        """When the time is up a path ends early, but not the first, and none that follows a failure."""
        trace = self.history.latest = Trace()
        runs_whole = self._is_first or self._has_failed
        self._is_first = False
        try:
            if reset and self._resets is not None:
                trace.notes += self._resets(self._service) or []
            failed = drive(
                execution.run(path, trace, lambda: runs_whole or self.has_time()), self._service.send
            )
        except Incomplete as error:
            self.history.interruption = error
            status = trace.results[-1].status if trace.results else None
            return Outcome("incomplete", len(trace.results), reason=error.reason, status=status)
        finally:
            for note in trace.notes:
                self.history.notes.setdefault(note.fingerprint, note)
        self._has_failed |= failed is not None
        kind: Literal["failed", "passed"] = "failed" if failed else "passed"
        fingerprint = failed.fingerprint if failed else None
        return Outcome(kind, len(trace.results), fingerprint, None, failed, trace.results[-1].status, trace)


def drive(asking: Generator[Question, Answer, T], answer: Callable[[Question], Answer]) -> T:
    try:
        question = next(asking)
        while True:
            question = asking.send(answer(question))
    except StopIteration as stop:
        result: T = stop.value
        return result
