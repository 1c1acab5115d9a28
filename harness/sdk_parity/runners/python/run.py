"""The state of one case, and which case the running code belongs to."""

import threading
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any


class Failure(BaseException):
    """The case cannot be carried out. Not an Exception, so that no SDK catches it."""

    def __init__(self, kind: str, message: str) -> None:
        self.kind = kind
        self.message = message


class Run:
    active: "Run"

    def __init__(self, number: int, script: list[dict[str, Any]]) -> None:
        self.number = number
        self.script = script
        """The replies that the mock may still give. Emptied by the first real connection."""
        self.paced = False
        """A reply comes in chunks, each of which should be read before the next is sent."""
        self.mocked: list[dict[str, Any]] = []
        self.callers: set[int] = set()
        """The threads that have made a request."""
        self.futures: set[Future[Any]] = set()
        self.slept = 0.0
        """Where the SDK's sleeps have got to, in seconds. Sleeps that overlap count once."""
        self.marks: list[float] = []
        """`slept` at the start of each request."""
        self.skipped = 0.0
        self.draining = False
        self.waking = False
        """Threads from before this case are having their turn."""
        self.offspring: list[threading.Thread] = []
        """The threads that those have started meanwhile, as a timer does that sets the next."""
        self.over = False
        self.lingering = False
        """It ended with work still pending."""

    def mark_request(self) -> None:
        self.marks.append(self.slept)
        self.callers.add(threading.get_ident())

    def count_sleep(self, gap: int, end: float) -> None:
        """A wait during which a request began is no sleep between two."""
        if gap == len(self.marks):
            self.slept = max(self.slept, end)

    def waits_ms(self) -> list[float]:
        gaps = (
            round((after - before) * 1000, 3)
            for before, after in zip(self.marks, self.marks[1:], strict=False)
        )
        return [int(gap) if gap.is_integer() else gap for gap in gaps]


Run.active = Run(0, [])
OWNER: ContextVar[Run | None] = ContextVar("parity_owner", default=None)


def resolve(owner: Run | None) -> Run:
    """A case that left nothing pending cannot start anything, so its idle threads work for the active one."""
    return Run.active if owner is None or (owner.over and not owner.lingering) else owner


def current() -> Run:
    return resolve(OWNER.get())
