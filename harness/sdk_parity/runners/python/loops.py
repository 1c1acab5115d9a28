"""Virtual time in asyncio: a loop that only waits for a timer jumps to it."""

import asyncio
import math
import threading
import weakref
from collections import deque
from typing import Any

from . import clock, threads
from .run import Run, current

_async_sleep = asyncio.sleep
_readings: deque[float] = deque([0.0], maxlen=3)
"""The latest times that a loop has told."""
_sleeps: "weakref.WeakKeyDictionary[asyncio.TimerHandle, tuple[Run, int, float]]" = (
    weakref.WeakKeyDictionary()
)
"""For each timer: its case, the gap between requests that it was set in, and where it would bring `slept`."""


def timers(loop: Any) -> list[float]:
    """When each of an event loop's timers is due."""
    return [timer.when() for timer in loop._scheduled if not timer.cancelled()]


async def _counted_sleep(delay: float, result: Any = None) -> Any:
    run = current()
    start, gap, skipped = run.slept, len(run.marks), run.skipped
    await _async_sleep(delay)
    # One that ran out in real time while a reply was still arriving is a time-out.
    if run.skipped > skipped or not threads.has_sockets(asyncio.get_running_loop()):
        run.count_sleep(gap, start + delay)
    return result


def _delay(when: float) -> float:
    """A caller adds its delay to a time that the loop told it, and may have asked again since."""
    delays = [when - reading for reading in reversed(_readings)]
    return next((each for each in delays if abs(each - round(each, 3)) < 1e-8), delays[0])


def _note_timers() -> None:
    call_at = asyncio.BaseEventLoop.call_at

    def time(loop: Any) -> float:
        _readings.append(moment := clock.now())
        return moment

    def noted_call_at(loop: Any, when: float, *args: Any, **kwargs: Any) -> Any:
        timer, run = call_at(loop, when, *args, **kwargs), current()
        if math.isfinite(when):
            _sleeps[timer] = run, len(run.marks), run.slept + _delay(when)
        return timer

    asyncio.BaseEventLoop.time = time  # type: ignore[method-assign, assignment]
    asyncio.BaseEventLoop.call_at = noted_call_at  # type: ignore[method-assign, assignment]


def _count_skipped(loop: Any, moment: float) -> None:
    """A timer that runs out with nothing in flight is a sleep, whether or not it is meant as a time-out."""
    for timer in loop._scheduled:
        if timer.when() == moment and not timer.cancelled() and timer in _sleeps:
            run, gap, end = _sleeps[timer]
            run.count_sleep(gap, end)


def _skip_idle_time() -> None:
    run_once = asyncio.BaseEventLoop._run_once  # type: ignore[attr-defined]

    def skip_then_run_once(loop: Any) -> None:
        run, me, look_again = Run.active, threading.get_ident(), None
        idle = loop._scheduled and not loop._ready and not loop._stopping and not threads.has_sockets(loop)
        due = timers(loop) if idle else None
        if due and me != threading.main_thread().ident and (run.draining or clock.is_outside(current())):
            clock.rest(min(due), loop._selector.select, lambda: bool(loop._ready))
            loop.call_soon(int)
        elif due and run.number and not run.over and not run.draining:
            clock.deadlines[me] = min(due)
            # `_ready` is read again: a thread may have handed over its result just before it fell quiet.
            if clock.is_quiet(run) and not loop._ready and (moment := clock.first_due(run)) < math.inf:
                _count_skipped(loop, moment)
                clock.skip_to(moment)
                loop.call_soon(int)
            else:
                look_again = loop.call_later(clock.POLL, int)  # A thread that falls quiet wakes no loop.
        try:
            run_once(loop)
        finally:
            clock.deadlines.pop(me, None)
            if look_again is not None:
                look_again.cancel()

    asyncio.BaseEventLoop._run_once = skip_then_run_once  # type: ignore[attr-defined]


def install() -> None:
    _note_timers()
    _skip_idle_time()
    asyncio.sleep = asyncio.tasks.sleep = _counted_sleep
