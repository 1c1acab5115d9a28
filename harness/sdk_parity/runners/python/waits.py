"""Brings every way in which a thread can wait under `turns`.

Conditions, events, queues, semaphores and futures are all made of locks, and event loops of selectors.
"""

import _socket
import _thread
import functools
import queue
import select
import selectors
import subprocess
import threading
import time
import types
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from . import clock, turns
from .run import NoRequests, Run

T = TypeVar("T")
_real_sleep = time.sleep
_real_poll: Any = getattr(select, "poll", None)


def _acquire_in_turn(lock: Any, is_free: Callable[[], bool], timeout: float) -> bool:
    while turns.wait(is_free, None if timeout < 0 else timeout):
        if lock.acquire(False):
            return True
    return False


class Lock:
    __slots__ = ("__weakref__", "_at_fork_reinit", "_lock", "locked", "release")

    def __init__(self) -> None:
        lock = self._lock = _thread.allocate_lock()
        self.release, self.locked = lock.release, lock.locked
        self._at_fork_reinit = getattr(lock, "_at_fork_reinit", None)

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if self._lock.acquire(False):
            return True
        return bool(blocking) and _acquire_in_turn(self._lock, lambda: not self.locked(), timeout)

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()


_RealRLock: Any = _thread.RLock


class RLock(_RealRLock):  # type: ignore[misc]
    __module__ = "_thread"  # trio insists on it.

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if _RealRLock.acquire(self, False):
            return True
        return bool(blocking) and _acquire_in_turn(super(), self._is_free, timeout)

    __enter__ = acquire

    def _is_free(self) -> bool:
        if self._is_owned() or not super().acquire(False):
            return False
        self.release()
        return True

    def _acquire_restore(self, state: object) -> None:
        if not self._is_free():
            turns.wait(self._is_free)
        super()._acquire_restore(state)


def sleep(seconds: float) -> None:
    if not 0 <= seconds < threading.TIMEOUT_MAX:
        _real_sleep(seconds)  # It raises what it would for a negative time or NaN.
    if seconds < 0.0005 or NoRequests.applies():
        clock.note_reading()
        turns.give_way()
    if seconds and not NoRequests.applies():
        turns.wait(bool, seconds)


def _follow_threads() -> None:
    kind: Any = threading.Thread
    start, bootstrap, join, is_alive = kind.start, kind._bootstrap_inner, kind.join, kind.is_alive

    def start_in_turn(thread: Any) -> None:
        starter = turns.me()
        if starter is None or "_parity_member" in vars(thread):
            start(thread)
            return
        is_from_import = Run.active.number == 0 if starter is turns.CALLER else starter.is_from_import
        thread._parity_member = turns.Member(is_from_import, keeps_alive=not thread.daemon)
        thread._parity_start = turns.admit(thread._parity_member), NoRequests.current.get()
        starter.is_starting_another = True
        try:
            start(thread)
        finally:
            starter.is_starting_another = False

    def bootstrap_in_turn(thread: Any) -> None:
        if "_parity_start" not in vars(thread):
            bootstrap(thread)
            return
        waiter, block = vars(thread).pop("_parity_start")
        NoRequests.current.set(block)
        turns.take_part(waiter, lambda: bootstrap(thread))

    def has_ended(thread: Any) -> bool:
        member = vars(thread).get("_parity_member")
        return bool(member.has_ended) if member else not is_alive(thread)

    def join_in_turn(thread: Any, timeout: float | None = None) -> None:
        is_over = has_ended(thread) or thread is threading.current_thread()
        if is_over or turns.wait(lambda: has_ended(thread), timeout and max(timeout, 0)):
            join(thread)

    kind.start, kind._bootstrap_inner, kind.join = start_in_turn, bootstrap_in_turn, join_in_turn
    kind.is_alive = lambda thread: not has_ended(thread)


def local_port(file: Any) -> int | None:
    """0 for a socket that has none, and None for what is no socket."""
    try:
        twin = _socket.socket(_socket.AF_INET, _socket.SOCK_STREAM, 0, _number(file))
    except (OSError, ValueError):
        return None
    try:
        address = twin.getsockname()
    except OSError:
        return None
    finally:
        twin.detach()
    return address[1] if isinstance(address, tuple) else 0


def _number(file: Any) -> int:
    return file if isinstance(file, int) else int(file.fileno())


def wait_for_events(look: Callable[[], T], seconds: float | None, files: Iterable[Any]) -> T:
    """`look` gives the events without waiting, and may give each only once."""
    if seconds is not None and seconds <= 0:
        return look()
    found: list[T] = []

    def ready() -> bool:
        found[:] = [look()]
        return bool(found[0])

    ports = [local_port(file) for file in files]
    requests = [request for port in ports if (request := Run.active.connections.get(port or 0))]
    # A pipe leads to a process, which lives in real time. A thread that listens on one for good is idle.
    is_for_a_process = None in ports and (seconds is not None or turns.me() is turns.CALLER)
    turns.wait(ready, seconds, requests, is_for_a_process=is_for_a_process)
    return found[0]


class Poll:
    def __init__(self) -> None:
        self._poll = _real_poll()
        self._files: set[int] = set()
        self.modify = self._poll.modify

    def register(self, file: Any, *events: int) -> None:
        self._poll.register(file, *events)
        self._files.add(_number(file))

    def unregister(self, file: Any) -> None:
        self._poll.unregister(file)
        self._files.discard(_number(file))

    def poll(self, ms: float | None = None) -> Any:
        seconds = None if ms is None or ms < 0 else ms / 1000
        return wait_for_events(lambda: self._poll.poll(0), seconds, self._files)


def _follow_selectors() -> None:
    real_select = select.select

    def select_in_turn(reading: Any, writing: Any, failing: Any, timeout: float | None = None) -> Any:
        def look() -> Any:
            return events if any(events := real_select(reading, writing, failing, 0)) else None

        return wait_for_events(look, timeout, [*reading, *writing]) or ([], [], [])

    def in_turn(method: Any) -> Any:
        return lambda self, timeout=None: wait_for_events(lambda: method(self, 0), timeout, self.get_map())

    kinds: set[Any] = {selectors.SelectSelector, selectors.DefaultSelector}
    if _real_poll:
        kinds.add(selectors.PollSelector)
        select.poll = Poll  # type: ignore[assignment, misc]
    for kind in kinds:
        kind.select = in_turn(kind.select)
    select.select = staticmethod(select_in_turn)


def install() -> None:
    subprocess.time = types.SimpleNamespace(sleep=_real_sleep)  # type: ignore[attr-defined]
    time.sleep = staticmethod(sleep)  # type: ignore[assignment]
    vars(threading).update(Lock=Lock, _allocate_lock=Lock, _CRLock=RLock)
    vars(functools)["RLock"] = RLock  # A cached property may send a request while it holds one.
    vars(queue)["SimpleQueue"] = vars(queue)["_PySimpleQueue"]
    _follow_threads()
    _follow_selectors()
