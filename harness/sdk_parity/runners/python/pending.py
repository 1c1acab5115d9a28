"""Lets the work that a caller left behind run to its end, so that its requests stay with its case."""

import asyncio
import math
from typing import Any

from . import loops, turns

_CROWD = 200
"""With more idle threads than this, a new process is quicker than looking at them all."""


def drain() -> bool:
    """Whether there is still live work afterwards."""
    loop: Any = loops.used
    if loop is not None and (loop._ready or _timers(loop) or asyncio.all_tasks(loop)):
        earlier = set(map(id, timers := _timers(loop)))
        start_ms = _start(lambda: loop.call_soon_threadsafe(loop.stop))
        loop.run_forever()
        if asyncio.all_tasks(loop) or not earlier.issuperset(map(id, _timers(loop))):
            return True
        for timer in timers:
            timer.cancel()
    elif turns.waiters or turns.busy:
        start_ms = _start(lambda: None)
        turns.wait(lambda: turns.drain is None)
    else:
        return False
    return _has_live_threads(start_ms)


def _start(end: Any) -> int:
    turns.drain = drain = turns.Drain(end)
    return drain.start_ms


def _timers(loop: Any) -> list[asyncio.TimerHandle]:
    return [timer for timer in loop._scheduled if not timer.cancelled()]


def _has_live_threads(start_ms: int) -> bool:
    if turns.busy - {turns.CALLER} or len(turns.waiters) > _CROWD:
        return True
    for waiter in turns.waiters:
        if waiter.turn is not None:
            return True
        if not waiter.member.is_from_import and waiter.due < math.inf:
            if waiter.since > start_ms or waiter.due <= start_ms + turns.HORIZON_MS:
                return True
            waiter.due = math.inf  # A single wait beyond the horizon must not end in a later case.
    return False
