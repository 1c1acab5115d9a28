"""The requests that one SDK sends over sockets in one case, and the choice of their replies."""

import threading
import time
from collections import Counter
from dataclasses import dataclass

from ..model import limits
from ..model.case import Case, Reply, Service
from ..model.observation import Problem, Request
from .channel import Channel
from .messages import Elapsed, Read
from .replies import NO_REPLY_LEFT
from .service import App, call_app, load_factory

_TURN_SECONDS = 1.0


@dataclass(eq=False, slots=True)
class Caller:
    """One connection of the SDK. One that came to the proxy port is not announced, and has no `port`."""

    port: int | None = None
    host: str = ""
    to_port: int = 0
    library: str = "other"
    at_ms: float | None = None
    """The virtual time at which it connected."""
    channel: Channel | None = None
    """Where to say that the server is silent, if the runner skips that time."""
    elapsed: bool = False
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
        self._used = Counter(case.reply_at(index) or 0 for index in range(mocked) if case)
        self._callers: list[Caller] = []
        self._ports: dict[int | None, Caller] = {}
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
        self.requests: list[tuple[int | None, Request]] = []
        """Each with its caller's port."""
        self.problem: Problem | None = None

    def expect(self, caller: Caller) -> None:
        with self._changed:
            self._callers.append(caller)
            self._ports[caller.port] = caller

    @property
    def settled(self) -> bool:
        """No request is still on its way in."""
        return not self._callers

    def wait_until_settled(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.settled, _TURN_SECONDS)

    def wall_ms(self, caller: Caller) -> float:
        """What the SDK's clock showed when it connected. One that the runner does not tell of is real."""
        if self._case is None or caller.at_ms is None:
            return time.time() * 1000
        return self._case.now_ms + caller.at_ms

    def answer(self, caller: Caller, request: Request) -> Reply:
        """Notes a request and chooses its reply. Concurrent requests count in the order of connecting."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._over or caller.heard or self._callers[0] is caller, _TURN_SECONDS
            )
            reply = self._case.reply_for(request.method, request.target, self._used) if self._case else None
            self._bytes += len(request.body)
            if self._mocked + len(self.requests) >= self._limit:
                self.fail(Problem("runaway", f"stopped after {self._limit} requests: does it retry forever?"))
            elif self._bytes > 8 * limits.BODY_BYTES:
                self.fail(
                    Problem("limit", f"sent more than {8 * limits.BODY_BYTES // limits.MIB} MiB in one case")
                )
            else:
                self.requests.append((caller.port, request._replace(reply=reply)))
            if reply is not None:
                self._used[reply] += 1
            self.heard(caller)
        if self.problem is not None and self.problem.kind != "garbled":
            caller.channel = None  # The case is about to be stopped, and must not go on meanwhile.
            return Reply(fault="hang")
        if self._case is None:
            return Reply(fault="reset")
        if self._case.service is not None:
            return self._ask(self._case.service, request)
        return NO_REPLY_LEFT if reply is None else self._case.replies[reply]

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

    def note(self, message: Read | Elapsed) -> None:
        with self._changed:
            if caller := self._ports.get(message["port"]):
                if message["type"] == "read":
                    caller.read_bytes = message["bytes"]
                else:
                    caller.elapsed = True
                self._changed.notify_all()

    def wait_until_read(self, caller: Caller, count: int) -> None:
        """Holds the next chunk back, so that the two do not reach the SDK as one."""
        if caller.library == "httpx" and caller.read_bytes is None:
            return  # It yields each HTTP chunk by itself, however they arrive.
        if caller.read_bytes is None:
            self.pause(caller, 0.001)
            return
        with self._changed:
            self._changed.wait_for(lambda: self._over or (caller.read_bytes or 0) >= count, _TURN_SECONDS)

    def pause(self, caller: Caller, seconds: float) -> bool:
        """Waits that long. True if the case is over first, or the runner has skipped the silence."""
        with self._changed:
            return self._changed.wait_for(lambda: self._over or caller.elapsed, seconds)

    def close(self) -> None:
        with self._changed:
            self._over = True
            self._changed.notify_all()
