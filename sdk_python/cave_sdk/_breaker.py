"""Stops an agent that keeps making the same tool call."""

import threading
from collections.abc import Callable
from typing import TypeVar

from . import _arguments as check
from ._errors import RetryLoopError
from ._json import canonical, hashable

T = TypeVar("T")

_THRESHOLD = 3


class RetryLoopBreaker:
    """Raises once more than `threshold` calls in a row have the same name and arguments."""

    def __init__(self, *, threshold: int | None = None) -> None:
        self.threshold = _THRESHOLD if threshold is None else check.count(threshold, "threshold")
        self._signature: str | None = None
        self._repeats = 0
        self._lock = threading.Lock()

    def record(self, name: str, args: object = None) -> int:
        """Count a call, and return the length of its streak. The order of keys does not matter."""
        name = check.non_blank(name, "name")
        signature = canonical([name, hashable(args, "args")])
        with self._lock:
            repeats = self._repeats = self._repeats + 1 if signature == self._signature else 1
            self._signature = signature
        if repeats > self.threshold:
            message = (
                f"Tool {check.describe(name)} was called {repeats} times in a row with the same arguments; "
                f"the threshold is {self.threshold}."
            )
            raise RetryLoopError(message, tool_name=name, repeats=repeats, threshold=self.threshold)
        return repeats

    def guard(self, name: str, args: object, function: Callable[[], T]) -> T:
        """Record the call, then return what `function` returns. Await that if it is awaitable."""
        check.function(function, "function")
        self.record(name, args)
        return function()

    def reset(self) -> None:
        """Forget the current streak."""
        with self._lock:
            self._signature = None
            self._repeats = 0
