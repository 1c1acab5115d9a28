"""The requests that one SDK sends over sockets in one case, and the choice of their replies."""

import threading
from dataclasses import dataclass

from ..model import limits
from ..model.case import Case, Reply, Service
from ..model.observation import Problem, Request
from .replies import NO_REPLY_LEFT
from .service import App, call_app, load_factory

_TURN_SECONDS = 1.0


@dataclass(eq=False, slots=True)
class Caller:
    """One connection of the SDK."""

    host: str = ""
    library: str = "other"
    skipped_ms: float = 0
    read_bytes: int | None = None
    """How much of the reply the runner says it has read; None if it does not say."""
    heard: bool = False
    """Its request has been read, or it has closed without one."""


class Exchange:
    """Shared by the driver's loop and the threads of the case's connections."""

    def __init__(self, case: Case | None, mocked: int = 0) -> None:
        """With no case, every request is one that should not have come, and is refused."""
        self._case = case
        self._mocked = mocked
        self._callers: list[Caller] = []
        self._changed = threading.Condition()
        self._over = False
        self._bytes = 0
        self._limit = limits.UNSCRIPTED_REQUESTS
        if case is not None:
            self._limit += max(case.scripted, len(case.expected_requests))
        if case is not None and case.service is not None:
            self._limit = limits.REQUESTS
        self._app: App | None = None
        self.served: list[bytes] = []
        self.requests: list[Request] = []
        self.problem: Problem | None = None

    def expect(self, caller: Caller) -> None:
        with self._changed:
            self._callers.append(caller)

    @property
    def settled(self) -> bool:
        """No request is still on its way in."""
        return not self._callers

    def answer(self, caller: Caller, request: Request) -> Reply:
        """Notes a request and chooses its reply. Concurrent requests count in the order of connecting."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._over or caller.heard or self._callers[0] is caller, _TURN_SECONDS
            )
            index = self._mocked + len(self.requests)
            self._bytes += len(request.body)
            if index >= self._limit:
                self.fail(Problem("runaway", f"stopped after {self._limit} requests: does it retry forever?"))
            elif self._bytes > 8 * limits.BODY_BYTES:
                self.fail(
                    Problem("limit", f"sent more than {8 * limits.BODY_BYTES // limits.MIB} MiB in one case")
                )
            else:
                self.requests.append(request)
            self.heard(caller)
        if self.problem is not None and self.problem.kind != "garbled":
            return Reply(fault="hang")
        if self._case is None:
            return Reply(fault="reset")
        if self._case.service is not None:
            return self._ask(self._case.service, request)
        return self._case.reply_at(index) or NO_REPLY_LEFT

    def _ask(self, service: Service, request: Request) -> Reply:
        try:
            with self._changed:
                if self._app is None:
                    self._app = load_factory(service)()
            reply = call_app(self._app, request)
        except Exception as error:
            # As a 500 this could pass for the API's own answer, and all SDKs would agree on it.
            self.fail(Problem("crash", f"the service failed: {type(error).__name__}: {error}"))
            return Reply(fault="reset")
        self.served.append(reply.content)
        return reply

    def heard(self, caller: Caller) -> None:
        with self._changed:
            if not caller.heard:
                caller.heard = True
                self._callers.remove(caller)
                self._changed.notify_all()

    def fail(self, problem: Problem) -> None:
        self.problem = self.problem or problem

    def note_read(self, caller: Caller, count: int) -> None:
        with self._changed:
            caller.read_bytes = count
            self._changed.notify_all()

    def wait_until_read(self, caller: Caller, count: int) -> None:
        """Holds the next chunk back, so that the two do not reach the SDK as one."""
        if caller.library == "httpx":
            return  # It yields each HTTP chunk by itself, however they arrive.
        if caller.read_bytes is None:
            self.pause(0.001)
            return
        with self._changed:
            self._changed.wait_for(lambda: self._over or (caller.read_bytes or 0) >= count, _TURN_SECONDS)

    def pause(self, seconds: float) -> bool:
        """Waits that long. True if the case is over first."""
        with self._changed:
            return self._changed.wait_for(lambda: self._over, seconds)

    def close(self) -> None:
        with self._changed:
            self._over = True
            self._changed.notify_all()
