"""Virtual time: when every thread of a case only waits, the clocks jump to the end of the wait."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from . import readings, threads
from .run import Run, current

real_sleep, real_monotonic = time.sleep, time.monotonic
POLL = 0.001
BACKGROUND_SECONDS = 60.0
"""How far time is skipped for work that would not keep a program running."""

_Wait = Callable[[float], Any]
"""Waits at most that many seconds, and is true if something else ended it."""

_ahead = 0.0
"""Seconds skipped in all cases."""
_naps: dict[int, tuple[Run, float, Callable[[], bool] | None]] = {}
"""For each waiting thread: its case, the end of its wait, and what else would end it."""
deadlines: dict[int, float] = {}
"""For each thread that idles in an event loop or on a condition: the moment that it will skip to itself."""

_outside: dict[int, tuple[float, Callable[[], bool] | None]] = {}
"""For each thread that waits outside any case: the end of its wait, and what else would end it."""
standing: dict[object, threading.Thread] = {}
"""Of the threads that have outlived their cases, the one that follows virtual time for each job."""

_event_wait = threading.Event.wait
_condition_wait = threading.Condition.wait


def now() -> float:
    return real_monotonic() + _ahead


def skip_to(moment: float) -> None:
    global _ahead
    seconds = max(moment - now(), 0) + 1e-6
    _ahead += seconds
    Run.active.skipped += seconds


def naps(run: Run) -> dict[int, float]:
    """When each thread of this case that is still waiting will wake."""
    moment = now()
    return {
        ident: due
        for ident, (owner, due, woken) in list(_naps.items())
        if (owner is run or (owner.over and not owner.lingering)) and due > moment and not (woken and woken())
    }


def is_quiet(run: Run) -> bool:
    if not threads.any_started(run):
        return True
    resting = naps(run) | waits_outside()
    # A thread whose wait has just ended still looks parked, but it is about to run.
    waking = any(owner is run and ident not in resting for ident, (owner, _, _) in list(_naps.items()))
    return not waking and not threads.any_working(run, resting)


def waits_outside() -> dict[int, float]:
    """When each thread that is still waiting outside any case will wake."""
    over = {ident: (due, woken) for ident, (owner, due, woken) in list(_naps.items()) if owner.over}
    moment = now()
    return {
        ident: due
        for ident, (due, woken) in (over | dict(_outside)).items()
        if due > moment and not (woken and woken())
    }


def waiting_outside() -> set[int]:
    """The threads in a timed wait outside any case that follow virtual time, also if it has just ended."""
    over = {ident for ident, (owner, _, _) in list(_naps.items()) if owner.over}
    return over | {ident for ident, (due, _) in list(_outside.items()) if due < math.inf}


def is_waiting(ident: int | None) -> bool:
    """It is inside a timed wait, which may just have ended."""
    return ident in _naps or ident in _outside


def is_outside(run: Run) -> bool:
    return run.over or run.number == 0 or (run.waking and threading.get_ident() not in run.callers)


def _wait_outside(due: float, seconds: float, wait: _Wait, woken: Callable[[], bool] | None) -> bool:
    """Each client may leave a thread behind, so only one for each job keeps looking at the clock."""
    me, thread = threading.get_ident(), threading.current_thread()
    job = threads.job_of(thread)
    vacant = job not in standing or standing[job].ident not in _outside
    stands = vacant and seconds <= BACKGROUND_SECONDS and thread is not threading.main_thread()
    if stands:
        standing[job] = thread
    _outside[me] = (due if stands else math.inf), woken
    _naps.pop(me, None)
    try:
        while (left := due - now()) > 0:
            if wait(min(left, POLL) if stands else left):
                return True
            if stands and _is_stuck(Run.active):
                skip_to(due)
        return False
    finally:
        del _outside[me]


def _is_stuck(run: Run) -> bool:
    """The call waits with no time limit, and only a thread from before it can end that."""
    if run.over or run.draining or first_due(run) < math.inf:
        return False
    main = threading.main_thread().ident
    return not is_waiting(main) and not threads.any_awake([main]) and is_quiet(run)


def rest(due: float, wait: _Wait, woken: Callable[[], bool]) -> None:
    """Waits as pending work does, which never moves the clocks itself while its case runs."""
    run, me, seconds = current(), threading.get_ident(), due - now()
    if not is_outside(run):
        _naps[me] = run, due, woken
        while not run.over:
            if now() >= due or wait(POLL):
                del _naps[me]
                return
    _wait_outside(due, seconds, wait, woken)


def _wait(seconds: float, event: threading.Event | None) -> bool:
    """Waits for the time to pass or for the event to be set."""
    run, me = current(), threading.get_ident()
    wait: _Wait = real_sleep if event is None else lambda left: _event_wait(event, left)
    woken = event.is_set if event else None
    if is_outside(run):
        return _wait_outside(now() + seconds, seconds, wait, woken)
    is_caller = me == threading.main_thread().ident or me in run.callers
    is_back_off = is_caller and event is None
    # An event's time-out in the background is how a heartbeat rests, so it passes only with something else.
    may_skip = is_caller or event is None or isinstance(threading.current_thread(), threading.Timer)
    start, gap, due, skipped = run.slept, len(run.marks), now() + seconds, run.skipped
    _naps[me] = run, due, woken
    try:
        while (left := due - now()) > 0:
            if run.over:
                return _wait_outside(due, seconds, wait, woken)
            if event is not None and event.is_set():
                return True
            # The turn is checked on both sides: a deadline may come or go while the threads are looked at.
            is_next = may_skip and not run.draining and _is_next(run, due, is_back_off)
            if is_next and is_quiet(run) and _is_next(run, due, is_back_off):
                if event is not None and event.is_set():
                    return True
                skip_to(due)
            elif wait(min(left, POLL)):
                return True
        # A wait that ran out in real time while another thread was at work is a time-out, not a sleep.
        if may_skip and (is_back_off or run.skipped > skipped or is_quiet(run)):
            run.count_sleep(gap, start + seconds)
    finally:
        _naps.pop(me, None)
    return event is not None and event.is_set()


def _is_next(run: Run, due: float, is_back_off: bool) -> bool:
    """A back-off goes before the waits of other threads. Nothing goes before a deadline."""
    return due <= min([due, *deadlines.values(), *(() if is_back_off else naps(run).values())])


def first_due(run: Run) -> float:
    return min([math.inf, *deadlines.values(), *naps(run).values()])


def _timed_condition_wait(condition: Any, timeout: float | None = None) -> bool:
    """A deadline on a future or a queue. It is a sleep only if nothing was going on until it ran out.

    The call's own comes before any longer sleep. In the background it is pending work, as a batch's is.
    """
    run, me = current(), threading.get_ident()
    if timeout is None or not timeout > 0 or is_waiting(me):
        return _condition_wait(condition, timeout)
    # It stays among the waiters throughout, so that no notification falls between two looks at the clock.
    waiter = threading.Lock()
    waiter.acquire()
    is_call, due, outside = me == threading.main_thread().ident, now() + timeout, is_outside(run)
    start, gap, skipped = run.slept, len(run.marks), run.skipped

    def woken() -> bool:
        return waiter not in list(condition._waiters)

    condition._waiters.append(waiter)
    if is_call:
        deadlines[me] = due
    elif not outside:
        _naps[me] = run, due, woken
    state = condition._release_save()
    try:
        while (left := due - now()) > 0:
            if outside or run.over:
                return _wait_outside(due, timeout, lambda seconds: waiter.acquire(timeout=seconds), woken)
            if waiter.acquire(timeout=min(left, POLL)):
                return True
            if is_call and is_quiet(run) and waiter.locked() and (moment := first_due(run)) < math.inf:
                skip_to(moment)
        if (is_call or me in run.callers) and run.skipped > skipped:
            run.count_sleep(gap, start + timeout)
        return False
    finally:
        condition._acquire_restore(state)
        if waiter in condition._waiters:
            condition._waiters.remove(waiter)
        deadlines.pop(me, None)
        _naps.pop(me, None)


def sleep(seconds: float) -> None:
    if 0 < seconds < threading.TIMEOUT_MAX:
        _wait(seconds, None)
    else:
        real_sleep(seconds)  # It raises what it would for a negative time or NaN.


def _timed_event_wait(event: threading.Event, timeout: float | None = None) -> bool:
    return _wait(timeout, event) if timeout is not None and timeout > 0 else _event_wait(event, timeout)


def install() -> None:
    """Each shim is a staticmethod: like the C function that it replaces, it must not bind to a class."""
    readings.install(lambda: _ahead)
    time.sleep = staticmethod(sleep)  # type: ignore[assignment]
    threading.Event.wait = _timed_event_wait  # type: ignore[method-assign, assignment]
    threading.Condition.wait = _timed_condition_wait  # type: ignore[method-assign, assignment]
