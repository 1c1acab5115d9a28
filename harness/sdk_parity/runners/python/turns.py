"""Threads take turns, and time is skipped when all of them wait.

A thread runs until it waits. The next is then the first whose wait is over, and after those the one with
the oldest request. So a case takes the same course on every run, however the system schedules threads.
"""

import math
import os
import threading
from _thread import RLock, allocate_lock
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic, sleep
from typing import Any

from . import channel
from .run import Request, Run, turn_numbers

PATIENCE_SECONDS = 1.0
"""A thread that keeps its turn for so long is busy, or waits out of sight. The others go on beside it."""
POLL_SECONDS = 0.0002
HORIZON_MS = 300_000
_OWN_SKIPS = 5000
"""A heartbeat never ends, so a drain skips only this many waits one by one."""
_SHARED_SKIPS = 20
"""Fewer while only work from import time is left, since every case pays for that."""
_REPLY_SECONDS = 5.0
_HEARTBEATS = 10_000
"""After so many skips, the timers beside a reply that never comes are no time-outs."""


@dataclass(eq=False)
class Member:
    """A thread that takes turns."""

    is_from_import: bool
    keeps_alive: bool = False
    is_starting_another: bool = False
    has_ended: bool = False


@dataclass(eq=False)
class Waiter:
    member: Member
    ready: Callable[[], object]
    due: float = math.inf
    requests: Sequence[Request] = ()
    turn: int | None = None
    """Its place among those that wait for replies."""
    is_for_a_process: bool = False
    since: int = field(default_factory=lambda: Run.now_ms)
    gate: Any = field(default_factory=allocate_lock)
    outcome: bool | None = None
    """True once it was ready, False once its time ran out."""

    @property
    def expects_data(self) -> bool:
        return self.is_for_a_process or any(each.silent_until is None for each in self.requests)


class Drain:
    """The skipping of time for the work that a caller has left behind."""

    def __init__(self, end: Callable[[], object]) -> None:
        self.end = end
        self.start_ms, self._real_start = Run.now_ms, monotonic()
        self._skips = 0
        self._is_at_end = False

    def next_moment(self, due: float) -> float:
        lasting = (each.due for each in waiters if each.member.keeps_alive and each.due < math.inf)
        horizon = max([self.start_ms + HORIZON_MS, *lasting])
        if due > horizon or self._is_at_end:
            return math.inf
        self._skips += 1
        timed = (each.member for each in waiters if each.due <= horizon)
        has_own = any(member is CALLER or not member.is_from_import for member in timed)
        is_slow = monotonic() - self._real_start > PATIENCE_SECONDS / 2
        if self._skips < (_OWN_SKIPS if has_own and not is_slow else _SHARED_SKIPS):
            return due
        # The last skip goes all the way, so that a heartbeat cannot use up the turn of slower work.
        self._is_at_end, self._real_start = True, monotonic()
        return horizon

    @property
    def is_overdue(self) -> bool:
        is_served = any(each.requests and each.expects_data for each in waiters)
        return monotonic() - self._real_start > (_REPLY_SECONDS if is_served else PATIENCE_SECONDS)


CALLER = Member(is_from_import=True)
waiters: list[Waiter] = []
busy: set[Member] = set()
"""The threads that have lost their turn without waiting."""
drain: Drain | None = None
_holder: Member | None = CALLER
_held_since = monotonic()
_guard = RLock()
_local = threading.local()
_local.member = CALLER
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=waiters.clear)


def me() -> Member | None:
    return getattr(_local, "member", None)


def keep_turn(*, for_good: bool) -> None:
    """Between two cases nothing else may run, however long the harness takes."""
    global _holder, _held_since
    with _guard:
        busy.discard(CALLER)
        _holder, _held_since = CALLER, math.inf if for_good else monotonic()


def wait(
    ready: Callable[[], object],
    seconds: float | None = None,
    requests: Sequence[Request] = (),
    *,
    is_for_a_process: bool = False,
) -> bool:
    """Whether `ready` came true before the time had passed. Any thread may call it, until it is true once."""
    if (member := me()) is None:
        return _wait_in_real_time(ready, seconds)
    due = math.inf
    if seconds is not None and seconds < math.inf:
        due = Run.now_ms + math.floor(seconds * 1000 + 0.5)
        if due == Run.now_ms:
            Run.active.fraction += seconds + 1e-9  # A loop that waits for the rest of its time must end.
    turn = min((each.turn for each in requests), default=None)
    return _queue(Waiter(member, ready, due, requests, turn, is_for_a_process))


def give_way() -> None:
    """Lets all that can run do so, and the replies to earlier requests come."""
    if waiters and (member := me()) is not None:
        _queue(Waiter(member, lambda: True, turn=next(turn_numbers)))


def _wait_in_real_time(ready: Callable[[], object], seconds: float | None) -> bool:
    """For a thread that `threading` did not start, whose end cannot be seen."""
    deadline = math.inf if seconds is None else monotonic() + seconds
    while not (is_ready := ready()) and monotonic() < deadline:
        sleep(POLL_SECONDS)
    return bool(is_ready)


def _queue(waiter: Waiter) -> bool:
    with _guard:
        # Starting a thread is no wait of the caller's, so no reply may come before it goes on.
        waiters.insert(0 if waiter.member.is_starting_another else len(waiters), waiter)
        _hand_back(waiter.member)
    return _await_turn(waiter)


def admit(member: Member) -> Waiter:
    """A new thread has the next turn."""
    with _guard:
        waiters.insert(0, waiter := Waiter(member, lambda: True))
    return waiter


def take_part(waiter: Waiter, work: Callable[[], None]) -> None:
    _local.member = waiter.member
    _await_turn(waiter)
    try:
        work()
    finally:
        _local.member = None
        with _guard:
            waiter.member.has_ended = True
            _hand_back(waiter.member)
        while _holder is None and waiters:
            _look()


def _hand_back(member: Member) -> None:
    global _holder, _held_since
    busy.discard(member)
    if _holder is member:
        _holder, _held_since = None, monotonic()


def _await_turn(waiter: Waiter) -> bool:
    """The thread that was the last to run looks for the next, and the others sleep."""
    while waiter.outcome is None:
        if _holder is None or monotonic() - _held_since > PATIENCE_SECONDS:
            _look()
        else:
            waiter.gate.acquire(timeout=PATIENCE_SECONDS / 4)  # The first time, this only shuts the gate.
    return waiter.outcome


def _look() -> None:
    global _holder
    with _guard:
        waited = monotonic() - _held_since
        if _holder is not None:
            if waited <= PATIENCE_SECONDS:
                return
            busy.add(_holder)
            _holder = None
        if Run.active.stalls:
            channel.note_silences()  # First, so that all that the server sent before is seen below.
        if drain is not None and drain.is_overdue:
            _end_drain()
        if _pass_turn(is_patient=waited <= PATIENCE_SECONDS) or _skip(waited):
            return
    sleep(POLL_SECONDS)


def _pass_turn(*, is_patient: bool) -> bool:
    global _holder, _held_since
    for waiter in sorted(waiters, key=lambda each: -1 if each.turn is None else each.turn):
        if (is_ready := bool(waiter.ready())) or waiter.due <= Run.now_ms:
            waiters.remove(waiter)
            _holder, _held_since, waiter.outcome = waiter.member, monotonic(), is_ready
            if waiter.gate.locked():
                waiter.gate.release()
            return True
        if is_patient and waiter.requests and waiter.expects_data:
            break
    return False


def _skip(waited: float) -> bool:
    requests = {request for each in waiters for request in each.requests}
    for request in requests:
        request.note_waiting()
    silences = [each.silent_until for each in requests if each.silent_until is not None]
    due = min([math.inf, *(each.due for each in waiters), *silences])
    if busy or any(each.expects_data for each in waiters):
        # What is going on may itself depend on a timer, which then takes its real time.
        if waited < max(PATIENCE_SECONDS, (due - Run.now_ms) / 1000):
            return False
    elif drain is not None:
        if (due := drain.next_moment(due)) == math.inf:
            _end_drain()
            return True
    elif math.inf in silences and (due == math.inf or Run.active.skips > _HEARTBEATS):
        Run.active.hang()
    if due < math.inf:
        Run.active.readings = 0
        move_clock(math.ceil(due) - Run.now_ms, requests)
    return due < math.inf


def move_clock(ms: int, awaited: "set[Request] | tuple[()]" = ()) -> None:
    Run.now_ms += ms
    Run.active.skips += 1
    for port, request in list(Run.active.connections.items()):
        if request.silent_until is None:
            continue
        if request in awaited:
            request.report["held_ms"] = request.report.get("held_ms", 0) + ms
        if request.silent_until <= Run.now_ms:
            request.silent_until = None
            channel.send({"type": "elapsed", "port": port})


def _end_drain() -> None:
    global drain
    if drain is not None:
        ended, drain = drain, None
        ended.end()
