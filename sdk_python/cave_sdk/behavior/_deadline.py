"""The time that a run has. It bounds checking too, which a reply can make last for years."""

import contextvars
import sys
import time

from ._errors import Incomplete
from ._matcher import Matcher

_current: contextvars.ContextVar["Deadline | None"] = contextvars.ContextVar("deadline", default=None)


class Deadline:
    """Inside its `with`, validation raises `Incomplete` once the time is up."""

    def __init__(self, milliseconds: int) -> None:
        self.end = time.monotonic() + milliseconds / 1000
        self.matcher = Matcher(self.end)

    def __enter__(self) -> "Deadline":
        self._outer = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._outer)
        self.matcher.close()


def check_time() -> None:
    deadline = _current.get()
    if deadline is not None and time.monotonic() >= deadline.end:
        raise Incomplete("total_timeout", "A value was still being checked against its schema.")


def match_in_time(pattern: str, text: str) -> bool | None:
    """None if there is no deadline to keep, or no interpreter to start, as in a frozen program."""
    deadline = _current.get()
    if deadline is None or not sys.executable or getattr(sys, "frozen", False):
        return None
    try:
        return deadline.matcher.matches(pattern, text)
    except OSError:
        check_time()
        raise
