"""Lets the work that a call left behind run to its end, so that its requests stay with its case."""

import asyncio
import threading
from typing import Any

from . import clock, loops, threads
from .run import Run

GRACE_SECONDS = 1.0
SKIPS = 20
"""A heartbeat never ends, so only this many waits are skipped one by one."""
TASK_SKIPS = 200
"""More for the timers of tasks, which cost no switch of threads."""

_kept: dict[object, "asyncio.Task[Any]"] = {}


def drain(run: Run, loop: Any) -> float | None:
    """Gives the seconds until the threads that are still pending go on."""
    run.draining = True
    if threads.any_started(run) or (
        loop is not None and (loop._ready or loop._scheduled or asyncio.all_tasks(loop))
    ):
        horizon = clock.now() + clock.BACKGROUND_SECONDS
        run.lingering = not _finish(run, loop, horizon)
        if _wake_earlier_threads(run, horizon) and not run.lingering:
            run.lingering = not _finish(run, loop, clock.now() + clock.BACKGROUND_SECONDS)
    left = None
    if run.lingering:
        due = min(clock.naps(run).values(), default=None) if clock.is_quiet(run) else clock.now()
        left = None if due is None else max(due - clock.now(), 0)
    run.over = True
    if loop is not None and (tasks := asyncio.all_tasks(loop)):
        _end_tasks(tasks, loop)
    return left


def _end_tasks(tasks: "set[asyncio.Task[Any]]", loop: Any) -> None:
    """Tasks end with their case, as in asyncio.run. One of each kind stays: all clients may share it."""
    in_flight = threads.has_sockets(loop)
    for task in tasks:
        job = getattr(task.get_coro(), "cr_code", None)
        if not in_flight and (job not in _kept or _kept[job].done()) and _is_brief(task, loop):
            _kept[job] = task
        if _kept.get(job) is not task:
            task.cancel()
    _turn(loop)


def _is_brief(task: Any, loop: Any) -> bool:
    """It is not in a sleep that the time skipped in later cases would end before its time."""
    ends = (timer.when() for timer in loop._scheduled if task._fut_waiter in (timer._args or ()))
    return all(end - clock.now() <= clock.BACKGROUND_SECONDS for end in ends)


def _wake_earlier_threads(run: Run, horizon: float) -> bool:
    """All clients may share one queue, which a thread from before this case empties. It gets one turn."""
    idents: set[int | None] = {*clock.waiting_outside()}
    if not idents and not clock.standing:
        return False
    run.waking = True
    _let_rest(idents, run)  # It may have been woken, and be about to wait for more.
    soon = clock.now() + clock.BACKGROUND_SECONDS
    if due := [moment for moment in clock.waits_outside().values() if moment <= soon]:
        idents |= clock.waiting_outside()
        clock.skip_to(max(horizon, *due))
        _let_rest(idents, run)
    run.waking = False
    return True


def _let_rest(idents: set[int | None], run: Run) -> None:
    deadline = clock.real_monotonic() + GRACE_SECONDS
    while _any_awake(idents, run):
        if clock.real_monotonic() > deadline:
            clock.standing.clear()  # One is busy for good, and no later case should wait for it.
            return
        clock.real_sleep(clock.POLL / 4)


def _any_awake(idents: set[int | None], run: Run) -> bool:
    born = len(run.offspring)
    idents = idents | {thread.ident for thread in (*clock.standing.values(), *run.offspring)}
    resting = clock.waits_outside() | clock.naps(run)
    others = [
        each.ident for each in threading.enumerate() if each.ident in idents and each.ident not in resting
    ]
    return any(map(clock.is_waiting, others)) or threads.any_awake(others) or born < len(run.offspring)


def _turn(loop: Any) -> None:
    loop.call_soon(loop.stop)
    loop.run_forever()


def _finish(run: Run, loop: Any, horizon: float) -> bool:
    """Whether everything has ended, or waits for something that only another case can give."""
    deadline, skips, last = clock.real_monotonic() + GRACE_SECONDS, 0, False
    while clock.real_monotonic() < deadline:
        quiet = clock.is_quiet(run)
        if loop is not None:
            _turn(loop)
            if loop._ready:
                continue
        # A thread with a deadline idles in an event loop, and has yet to notice that the call is over.
        if (
            not quiet
            or clock.deadlines
            or not clock.is_quiet(run)
            or (loop is not None and threads.has_sockets(loop))
        ):
            clock.real_sleep(clock.POLL / 4)
            continue
        naps = clock.naps(run)
        due = [*naps.values(), *(loops.timers(loop) if loop else ())]
        if not due:
            return True
        end = max(
            [horizon, *(naps.get(each.ident or 0, 0) for each in threading.enumerate() if not each.daemon)]
        )
        if last or min(due) > end:
            return False
        # The last skip goes all the way, so that a heartbeat cannot use up the turn of slower work.
        skips += 1
        last = skips >= (SKIPS if naps else TASK_SKIPS)
        clock.skip_to(end if last else min(due))
    return False
