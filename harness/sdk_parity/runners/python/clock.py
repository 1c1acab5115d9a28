"""The clocks that an SDK can read. They stand still, and move only by skipped waits."""

import datetime
import math
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from . import turns
from .patching import patch_builtin
from .run import Run

_SPINNING = 50_000
"""After so many readings with nothing in between, each moves the clock on."""
_STUCK = 1000
"""A loop that waits for its deadline to be past, and not only reached, needs less than a millisecond."""


def note_reading() -> None:
    run = Run.active
    run.readings += 1
    if run.readings > _SPINNING:
        turns.give_way()
        turns.move_clock(1)
    elif run.readings % _STUCK == 0:
        run.fraction += 1e-7


def _wall_ms() -> int:
    note_reading()
    return Run.active.wall_start_ms + Run.active.elapsed_ms


def _wall() -> float:
    ms = _wall_ms()
    seconds = ms / 1000
    return seconds if int(seconds * 1000) == ms else math.nextafter(seconds, math.inf)


def _monotonic() -> float:
    note_reading()
    return Run.active.seconds


def _wall_ns() -> int:
    return _wall_ms() * 1_000_000


def _monotonic_ns() -> int:
    return round(_monotonic() * 1e6) * 1000


def _of_now(convert: Callable[[float], Any]) -> Callable[..., Any]:
    return lambda seconds=None: convert(_wall() if seconds is None else seconds)


def _now(kind: type[datetime.datetime], tz: datetime.tzinfo | None = None) -> datetime.datetime:
    return kind.fromtimestamp(_wall(), tz)


def _utcnow(kind: type[datetime.datetime]) -> datetime.datetime:
    return _now(kind, datetime.timezone.utc).replace(tzinfo=None)


def install() -> None:
    strftime = time.strftime
    readers: dict[str, Callable[..., Any]] = {
        "time": _wall,
        "time_ns": _wall_ns,
        **dict.fromkeys(("monotonic", "perf_counter"), _monotonic),
        **dict.fromkeys(("monotonic_ns", "perf_counter_ns"), _monotonic_ns),
        "clock_gettime": lambda which: _wall() if which == time.CLOCK_REALTIME else _monotonic(),
        "clock_gettime_ns": lambda which: _wall_ns() if which == time.CLOCK_REALTIME else _monotonic_ns(),
        **{name: _of_now(getattr(time, name)) for name in ("gmtime", "localtime", "ctime")},
        "strftime": lambda form, *moment: strftime(form, *(moment or [time.localtime()])),
    }
    for name in readers.keys() & vars(time).keys():
        setattr(time, name, staticmethod(readers[name]))  # Like a C function, it must not bind to a class.
    vars(queue)["time"] = vars(threading)["_time"] = _monotonic
    patch_builtin(datetime.datetime, now=classmethod(_now), utcnow=classmethod(_utcnow))
