"""Event loops: the one that async calls run on, and those of other libraries than asyncio."""

import asyncio
import functools
import time
import types
from collections.abc import Coroutine, Generator
from typing import Any

from .patching import when_imported
from .randomness import Uncounted
from .waits import wait_for_events

_TRIO_FOREVER = 24 * 60 * 60
_REPLY_TURNS = 20

used: asyncio.AbstractEventLoop | None = None
"""One for all cases, made when the first needs it."""


def is_running() -> bool:
    return asyncio._get_running_loop() is not None


@types.coroutine
def enter() -> Generator[None, None, None]:
    """Moves the rest of what `drive` runs into the loop."""
    if not is_running():
        yield


def drive(work: Coroutine[Any, Any, None]) -> None:
    """A sync SDK may run a loop of its own, so ours runs only from the moment that something asks for it."""
    global used
    try:
        work.send(None)
    except StopIteration:
        return
    used = used or asyncio.SelectorEventLoop()
    asyncio.set_event_loop(used)
    used.run_until_complete(work)


async def give_way() -> None:
    """A mocked reply comes, as a real one does, after the other tasks have got as far as they can."""
    loop: Any = asyncio._get_running_loop()
    for _ in range(_REPLY_TURNS):
        if loop is None or not loop._ready:
            return
        await asyncio.sleep(0)


def _follow_trio(module: Any) -> None:
    """trio asks the system for events without `selectors`, and shuffles its tasks."""
    manager = module.TheIOManager
    get_events = manager.get_events
    files: list[tuple[object, Any]] = []

    def noted(wait: Any) -> Any:
        @functools.wraps(wait)
        async def wait_noted(self: object, file: Any) -> None:
            files.append(entry := (self, file))
            try:
                await wait(self, file)
            finally:
                files[:] = [each for each in files if each is not entry]

        return wait_noted

    def get_events_in_turn(self: object, timeout: float) -> Any:
        seconds = None if timeout >= _TRIO_FOREVER else timeout
        own = [file for owner, file in files if owner is self]
        return wait_for_events(lambda: get_events(self, 0), seconds, own)

    manager.wait_readable, manager.wait_writable = noted(manager.wait_readable), noted(manager.wait_writable)
    manager.get_events = get_events_in_turn
    module._r, module._ALLOW_DETERMINISTIC_SCHEDULING = Uncounted(0), True


def _keep_standard_library(monkey: Any) -> None:
    """gevent's timers run in C, in real time. Without its patches greenlets still run, one after another."""
    for name in vars(monkey):
        if name.startswith("patch_"):
            setattr(monkey, name, lambda *args, **options: True)


def _follow_gevent(gevent: Any) -> None:
    switch = gevent.sleep

    def sleep(seconds: float = 0, ref: bool = True) -> None:
        switch(0)
        time.sleep(max(seconds, 0))

    gevent.sleep = sleep


def install() -> None:
    when_imported("trio._core._run", _follow_trio)
    when_imported("gevent.monkey", _keep_standard_library)
    when_imported("gevent", _follow_gevent)
