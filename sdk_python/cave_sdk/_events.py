"""Describes a trace's tool calls to the gateway."""

import itertools
import threading
import time
from collections.abc import Callable
from typing import Any, Literal

from . import _arguments as check
from ._call import Call
from ._json import plain_object, present

Outcome = Literal["ok", "error"]


class ToolEvents:
    def __init__(self, workflow: str, tags: dict[str, Any]) -> None:
        self._workflow = workflow
        self._tags = tags
        self._sequence = itertools.count(1)
        self._lock = threading.Lock()

    def start(
        self, name: object, function: object, options: object, timeout_ms: object
    ) -> Callable[[Outcome], Call[None]]:
        """Check everything before the tool runs, and return what builds its event afterwards."""
        check.function(function, "function")
        check.timeout(timeout_ms)
        event = {
            "span_type": "tool.call",
            "name": check.non_blank(name, "name"),
            "workflow": self._workflow,
            "options": check.optional(plain_object, options, "options"),
            "tags": plain_object(self._tags, "tags"),
        }
        with self._lock:
            sequence = next(self._sequence)
        started = time.monotonic()

        def finish(outcome: Outcome) -> Call[None]:
            duration_ms = int((time.monotonic() - started) * 1000)
            body = present({**event, "outcome": outcome, "sequence": sequence, "duration_ms": duration_ms})
            return Call("POST", "/sdk/v1/events", lambda _: None, body, fallback=lambda: None)

        return finish
