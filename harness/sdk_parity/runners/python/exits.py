"""Keeps the SDK's exit handlers, so that each runs at the end of the case that registered it."""

import atexit
import functools
import gc
import sys
import traceback
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from .responses import LIBRARIES
from .run import Run


class _Handler(NamedTuple):
    function: Callable[..., object]
    call: Callable[[], object]
    subject: Callable[[], object]
    """Gives the object that it acts on, for as long as that lives."""


_of_case: list[_Handler] = []
_of_process: list[_Handler] = []


def _keep(function: Callable[..., object], call: Callable[[], object], subject: object) -> None:
    """What a module registers while it is imported is the process's, also if a case imports it."""
    if sys._getframe(2).f_globals.get("__name__", "").partition(".")[0] in LIBRARIES:
        return  # A library only tidies up, and later cases still need what it would close.
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    is_importing = Run.active.number == 0 or any(file.startswith("<frozen importlib") for file in files)
    try:
        reference: Callable[[], object] = weakref.ref(subject)
    except TypeError:
        reference = object  # There is no telling, so it counts as living on.
    (_of_process if is_importing else _of_case).append(_Handler(function, call, reference))


def _register(function: Callable[..., object], /, *args: object, **keywords: object) -> object:
    _keep(function, functools.partial(function, *args, **keywords), getattr(function, "__self__", function))
    return function


def _unregister(function: object) -> None:
    for handlers in (_of_case, _of_process):
        handlers[:] = [each for each in handlers if each.function != function]


def run_handlers(*, every: bool) -> list[Callable[[], object]]:
    """Gives the subjects of those that ran."""
    subjects = []
    while handlers := _of_case or (every and _of_process):
        handler = handlers.pop()
        subjects.append(handler.subject)
        try:
            handler.call()
        except (Exception, SystemExit):
            traceback.print_exc()
    return subjects


def any_survives(subjects: list[Callable[[], object]]) -> bool:
    """A handler may have closed something that the next client would use."""
    if any(subject() is not None for subject in subjects):
        gc.collect()
    return any(subject() is not None for subject in subjects)


def install() -> None:
    finalize: Any = weakref.finalize
    initialize = finalize.__init__

    def initialize_kept(self: Any, subject: object, /, *args: object, **keywords: object) -> None:
        initialize(self, subject, *args, **keywords)
        _keep(self, lambda: self.atexit and self(), subject)

    finalize.__init__, finalize._registered_with_atexit = initialize_kept, True
    vars(atexit).update(register=_register, unregister=_unregister)
