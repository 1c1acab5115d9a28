"""The state of one case."""

import itertools
import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ClassVar, Literal

Message = dict[str, Any]

turn_numbers = itertools.count()


class Failure(BaseException):
    """The case cannot be carried out. Not an Exception, so that no SDK catches it."""

    def __init__(self, kind: str, message: str, **details: object) -> None:
        self.message = message
        self.problem = {"kind": kind, "message": message, **details}


class Stopped(BaseException):
    """Raised in place of a request that only the runner's looking at a result has started."""


class NoRequests:
    """A block in which a request is stopped before it is seen, also in tasks and threads that it starts."""

    current: ClassVar["ContextVar[NoRequests | None]"] = ContextVar("parity_no_requests", default=None)
    is_open = False
    stopped = False

    def __enter__(self) -> "NoRequests":
        self.is_open, self._token = True, self.current.set(self)
        return self

    def __exit__(self, *_: object) -> bool:
        self.current.reset(self._token)
        self.is_open = False
        return self.stopped  # A library may have wrapped `Stopped` in an error of its own.

    @classmethod
    def applies(cls) -> bool:
        return (block := cls.current.get()) is not None and block.is_open

    @classmethod
    def check(cls) -> None:
        if (block := cls.current.get()) is not None and block.is_open:
            block.stopped = True
            raise Stopped


class Request:
    """One request, mocked or on a connection of its own."""

    def __init__(self, run: "Run", report: Message, host: str = "") -> None:
        self.run, self.report, self.host = run, report, host
        self.turn = next(turn_numbers)
        self.is_secured = False
        self.is_answered = False
        self.is_closing = False
        self.silent_until: float | None = None
        """When the server will go on, if it has said that it is silent."""

    def note_waiting(self) -> None:
        if self.run.phase != "call" and not self.is_answered:
            self.report.setdefault("sent", "late")

    def note_reply(self) -> None:
        self.note_waiting()
        self.is_answered = True
        self.run.readings = 0


class Run:
    active: ClassVar["Run"]
    is_collecting: ClassVar[bool] = False
    now_ms: ClassVar[int] = 0
    """The time skipped in all cases."""
    hang: Callable[[], None]
    """Ends the case from whichever thread finds that it waits for ever."""

    def __init__(self, message: Message) -> None:
        self.start_ms = Run.now_ms
        self._start_seconds = math.ceil(Run.active.seconds) if hasattr(Run, "active") else 1000
        self.number: int = message["id"]
        self.wall_start_ms: int = message["now_ms"]
        self.script: list[Message] = message.get("mock", [])
        """The replies that the mock may still give. Emptied by the first real connection."""
        self.paced: bool = message.get("paced", False)
        self.stalls: bool = message.get("stalls", False)
        self.seed: int | None = message.get("seed")
        self.draw: int | None = message.get("draw")
        self.dropped: list[str] = []
        self.draws = 0
        self.drawn_at = 0
        """How many requests there had been at the last draw."""
        self.phase: Literal["call", "late", "exit"] = "call"
        self.requests: list[Request] = []
        self.connections: dict[int, Request] = {}
        """By their local ports."""
        self.readings = 0
        """How often a clock has been read since anything happened."""
        self.skips = 0
        self.fraction = 0.0
        """The seconds of waits that were too short to round to a millisecond."""

    @property
    def elapsed_ms(self) -> int:
        return Run.now_ms - self.start_ms

    @property
    def seconds(self) -> float:
        """The monotonic clock. Each case starts at a whole second, from which floats subtract exactly."""
        return self._start_seconds + self.elapsed_ms / 1000 + self.fraction

    def add_request(self, report: Message, host: str = "") -> Request:
        report["at_ms"] = self.elapsed_ms
        if self.phase != "call":
            report["sent"] = self.phase
        self.requests.append(request := Request(self, report, host))
        self.readings = 0
        return request
