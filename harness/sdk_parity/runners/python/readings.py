"""Adds the skipped time to every clock that an SDK can read."""

import datetime
import gc
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from .run import Run


def _shift(name: str, ahead: Callable[[], float]) -> None:
    seconds, nanoseconds = getattr(time, name), getattr(time, f"{name}_ns")
    setattr(time, name, staticmethod(lambda: seconds() + ahead()))
    setattr(time, f"{name}_ns", staticmethod(lambda: nanoseconds() + int(ahead() * 1e9)))


def _shift_datetime() -> None:
    # `datetime` reads the clock in C and its class is immutable, so the class's own dict is reached instead.
    members = gc.get_referents(datetime.datetime.__dict__)[0]

    def shifted(original: Any) -> Any:
        def read(cls: type[datetime.datetime], *args: Any, **kwargs: Any) -> Any:
            return original(cls, *args, **kwargs) + datetime.timedelta(seconds=Run.active.skipped)

        return classmethod(read)

    members.update(now=shifted(members["now"]), utcnow=shifted(members["utcnow"]))


def _shift_calendar() -> None:
    """These read the clock in C when they are given no time."""

    def shifted(convert: Callable[[float], Any]) -> Any:
        return staticmethod(lambda seconds=None: convert(time.time() if seconds is None else seconds))

    for name in ("gmtime", "localtime", "ctime"):
        setattr(time, name, shifted(getattr(time, name)))
    strftime = time.strftime
    time.strftime = staticmethod(lambda form, *moment: strftime(form, *(moment or [time.localtime()])))


def install(ahead: Callable[[], float]) -> None:
    """`ahead` is for the monotonic clocks. The wall clock gains only what the active case has skipped."""
    _shift("monotonic", ahead)
    _shift("perf_counter", ahead)
    _shift("time", lambda: Run.active.skipped)
    queue.time = threading._time = time.monotonic  # type: ignore[attr-defined]
    _shift_datetime()
    _shift_calendar()
