"""Follows a case into the threads that it starts, and tells whether any of them is at work."""

import concurrent.futures.thread
import queue
import sys
import threading
from collections.abc import Callable, Container
from concurrent.futures import Future, ThreadPoolExecutor
from types import FrameType, SimpleNamespace
from typing import Any

from .run import OWNER, Run, current, resolve

_started: dict[threading.Thread, Run] = {}
_working: dict[int, list[Future[Any]]] = {}
"""The future that each pool thread is working on."""
_CROWD = 200
"""With more threads left behind than this, a new process is quicker than looking at them all."""
_JOINS = ("join", "_wait_for_tstate_lock")


def install() -> None:
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def start_owned(thread: threading.Thread) -> None:
        # A pool's thread is followed through its futures.
        if getattr(thread, "_target", None) is not concurrent.futures.thread._worker:
            _started[thread] = owner = current()
            if owner is not Run.active or owner.waking:
                Run.active.offspring.append(thread)
            thread.run = _owned(thread.run, owner)  # type: ignore[method-assign]
        start(thread)

    def submit_owned(
        pool: ThreadPoolExecutor, job: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Future[Any]:
        owner = current()

        def work() -> Any:
            _working[threading.get_ident()] = future_of
            try:
                return _owned(job, owner)(*args, **kwargs)
            finally:
                del _working[threading.get_ident()]

        future_of: list[Future[Any]] = []
        stand_in: Future[Any] = Future()
        owner.futures.add(stand_in)  # The job may start before `submit` returns.
        try:
            future = submit(pool, work)
            future_of.append(future)
            owner.futures.add(future)
        finally:
            owner.futures.discard(stand_in)
        notify = future._invoke_callbacks  # type: ignore[attr-defined]

        def notify_then_forget() -> None:
            # The work goes on until its callbacks have run: one of them may be what wakes an event loop.
            notify()
            owner.futures.discard(future)

        future._invoke_callbacks = notify_then_forget  # type: ignore[attr-defined]
        if future.done():
            owner.futures.discard(future)
        return future

    # A thread that waits on the C queue looks busy. Pools need that queue, and are followed anyway.
    concurrent.futures.thread.queue = SimpleNamespace(**vars(queue))  # type: ignore[attr-defined, assignment]
    queue.SimpleQueue = queue._PySimpleQueue  # type: ignore[attr-defined, misc]
    threading.Thread.start = start_owned  # type: ignore[method-assign, assignment]
    ThreadPoolExecutor.submit = submit_owned  # type: ignore[method-assign, assignment]


def _owned(job: Callable[..., Any], owner: Run) -> Callable[..., Any]:
    def owned(*args: Any, **kwargs: Any) -> Any:
        OWNER.set(owner)
        return job(*args, **kwargs)

    return owned


def job_of(thread: threading.Thread) -> object:
    """The code that a thread runs."""
    target = getattr(thread, "function", None) or getattr(thread, "_target", None)
    return getattr(target, "__code__", type(thread))


def are_crowded() -> bool:
    return len(_started) > _CROWD


def any_started(run: Run) -> bool:
    return bool(_started or run.futures)


def any_working(run: Run, resting: Container[int]) -> bool:
    """Whether another thread of this case could do something before time moves on."""
    me, main = threading.get_ident(), threading.main_thread().ident
    idents = [] if me == main else [main]
    for thread, owner in list(_started.items()):
        if thread.ident is not None and not thread.is_alive():
            _started.pop(thread, None)
        elif resolve(owner) is run:
            idents.append(thread.ident)
    pool = {future: ident for ident, futures in list(_working.items()) for future in futures}
    idents += [pool.get(future) for future in list(run.futures)]
    return any_awake([ident for ident in idents if ident != me and ident not in resting])


def any_awake(others: list[int | None]) -> bool:
    frames = sys._current_frames() if others else {}
    return any(ident is None or ident not in frames or not _is_parked(frames[ident]) for ident in others)


def _is_parked(frame: FrameType) -> bool:
    """Whether a thread waits for another: on a condition, in a join, or in a loop with no socket."""
    module, function = frame.f_globals.get("__name__"), frame.f_code.co_name
    if function == "_timed_condition_wait":
        names = frame.f_locals
        return names.get("waiter") in list(names["condition"]._waiters)
    if module == "threading" and function == "wait":
        # A thread that has been notified but has not run yet is no longer among the waiters.
        names = frame.f_locals
        return names.get("waiter") in list(getattr(names.get("self"), "_waiters", ()))
    if module == "selectors" and function == "select" and frame.f_back is not None:
        if frame.f_back.f_back is not None and frame.f_back.f_back.f_code.co_name == "_wait_for_updates":
            return True  # The manager of a multiprocessing pool.
        loop = frame.f_back.f_locals.get("self")
        return not getattr(loop, "_ready", True) and not has_sockets(loop)
    return module == "threading" and function in _JOINS


def has_sockets(loop: Any) -> bool:
    """Whether an event loop waits on anything but its own wake-up pipe."""
    registered = loop._selector.get_map() if hasattr(loop, "_selector") else None
    return registered is None or len(registered) > 1
