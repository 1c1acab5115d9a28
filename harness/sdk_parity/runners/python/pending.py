"""Lets the work that a call left behind run to its end, so that its requests stay with its case."""

import asyncio
import threading
from typing import Any

from . import clock, loops, threads
from .run import Run

GRACE_SECONDS = 1.0
SKIPS = 20
"""A heartbeat never ends, so only this many waits are skipped."""
BACKGROUND_SECONDS = 60.0
"""How far time is skipped for work that would not keep a program running."""


def drain(run: Run, loop: Any) -> float | None:
    """Gives the seconds until the threads that are still pending go on."""
    run.draining = True
    if threads.any_started(run) or (
        loop is not None and (loop._ready or loop._scheduled or asyncio.all_tasks(loop))
    ):
        run.lingering = not _finish(run, loop)
        if _wake_earlier_threads(run) and not run.lingering:
            run.lingering = not _finish(run, loop)
    left = None
    if run.lingering:
        due = min(clock.naps(run).values(), default=None) if clock.is_quiet(run) else clock.now()
        left = None if due is None else max(due - clock.now(), 0)
    run.over = True
    if loop is not None and (tasks := asyncio.all_tasks(loop)):
        # A task runs only while a later case drives the loop, so it ends here, as it would in asyncio.run.
        for task in tasks:
            task.cancel()
        _turn(loop)
    return left


def _wake_earlier_threads(run: Run) -> bool:
    """All clients may share one queue, which a thread from before this case empties. It gets one turn."""
    horizon = clock.now() + BACKGROUND_SECONDS
    due = {ident: moment for ident, moment in clock.waits_outside().items() if moment < horizon}
    if not due and not clock.standing:
        return False
    run.waking = True
    if due:
        clock.skip_to(max(due.values()))
    deadline = clock.real_monotonic() + GRACE_SECONDS
    while _any_awake({*due, *(thread.ident for thread in list(clock.standing.values()))}, run):
        if clock.real_monotonic() > deadline:
            clock.standing.clear()  # One is busy for good, and no later case should wait for it.
            break
        clock.real_sleep(clock.POLL / 4)
    run.waking = False
    return True


def _any_awake(idents: set[int | None], run: Run) -> bool:
    resting = clock.waits_outside() | clock.naps(run)
    others = [
        each.ident for each in threading.enumerate() if each.ident in idents and each.ident not in resting
    ]
    return any(map(clock.is_waiting, others)) or threads.any_awake(others)


def _turn(loop: Any) -> None:
    loop.call_soon(loop.stop)
    loop.run_forever()


def _finish(run: Run, loop: Any) -> bool:
    """Whether everything has ended, or waits for something that only another case can give."""
    deadline, horizon = clock.real_monotonic() + GRACE_SECONDS, clock.now() + BACKGROUND_SECONDS
    skips = 0
    while clock.real_monotonic() < deadline:
        quiet = clock.is_quiet(run)
        if loop is not None:
            _turn(loop)
            if loop._ready:
                continue
        if not quiet or not clock.is_quiet(run) or (loop is not None and threads.has_sockets(loop)):
            clock.real_sleep(clock.POLL / 4)
            continue
        due = [*clock.naps(run).values(), *(loops.timers(loop) if loop else ())]
        if not due:
            return True
        if skips == SKIPS or (min(due) > horizon and not _keeps_process_alive(run)):
            return False
        skips += 1
        clock.skip_to(min(due))
    return False


def _keeps_process_alive(run: Run) -> bool:
    waiting = clock.naps(run)
    return any(thread.ident in waiting and not thread.daemon for thread in threading.enumerate())
