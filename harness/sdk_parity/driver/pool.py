"""All the runners of one run, side by side."""

import itertools
import selectors
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from ..model import limits
from ..model.case import Case
from ..model.errors import SetupError
from ..model.observation import Observation, Request
from ..model.sdk import Sdk
from .authority import Authority
from .build import build_all
from .job import Job, Order
from .lane import Lane, Options
from .launch import command_line
from .service import load_factory
from .signals import uninterrupted

_AHEAD = 512
"""How many cases the fastest SDK may be ahead of the slowest."""
_AHEAD_OF_A_STREAM = 128
"""Cases that are made on demand may stop at a deadline, so fewer of those are taken early."""
_WATCH_SECONDS = 0.05
_GATHER_SECONDS = 0.002
"""Waking for each answer costs about as much as judging it, so a stream of them is left to gather."""

Build = Callable[[Sequence[Sdk], Path], None]


class LateRequest(NamedTuple):
    case: str
    sdk: str
    request: Request


class Pool:
    """Starts the runners on entry, without waiting for them, and ends them on exit.

    One thread drives every runner through a selector. Only the loopback server's connections get threads.
    """

    def __init__(self, sdks: Sequence[Sdk], options: Options, build: Build = build_all) -> None:
        self._build = build
        self.sdks = sdks
        self._options = options
        self._lanes: list[Lane] = []
        self._names: list[str] = []
        self._watched = 0.0

    def __enter__(self) -> Self:
        self._cleanup = ExitStack()
        try:
            self._open(self._cleanup)
        except BaseException:
            self.__exit__()
            raise
        return self

    @uninterrupted()
    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def _open(self, stack: ExitStack) -> None:
        with uninterrupted():
            folder = tempfile.TemporaryDirectory(prefix="parity-", ignore_cleanup_errors=True)
            scratch = Path(stack.enter_context(folder))
        self._selector = stack.enter_context(selectors.DefaultSelector())
        for sdk in self.sdks:
            if sdk.runner == "node" and not sdk.launcher:
                command_line(sdk, debug=False)  # A missing Node is a clearer cause than a failed build.
        self._build(self.sdks, scratch)
        self._scratch, self._authority = scratch, Authority(scratch / "ca.pem")
        for sdk in self.sdks:
            stack.enter_context(self._lane(sdk)).start()

    @contextmanager
    def _lane(self, sdk: Sdk) -> Iterator[Lane]:
        folder = self._scratch / str(len(self._lanes))
        folder.mkdir(exist_ok=True)
        with closing(Lane(sdk, self._options, self._selector, self._authority, folder)) as lane:
            self._lanes.append(lane)
            try:
                yield lane
            finally:
                self._lanes.remove(lane)

    def run(self, cases: Iterable[Case]) -> Iterator[tuple[Case, dict[str, Observation]]]:
        """Each case with what every SDK did, in the order given."""
        upcoming, ahead = iter(cases), _AHEAD if isinstance(cases, Sequence) else _AHEAD_OF_A_STREAM
        running: deque[list[Job]] = deque()
        while True:
            if len(running) <= ahead // 2:
                running.extend(map(self._submit, itertools.islice(upcoming, ahead - len(running))))
                self._feed()
            if not running:
                return
            jobs = running.popleft()
            pairs = zip(self._lanes, jobs, strict=True)
            yield jobs[0].case, {lane.sdk.name: self._observe(lane, job) for lane, job in pairs}

    def _observe(self, lane: Lane, job: Job) -> Observation:
        """A request from an earlier case's thread or timer is late, unless that works for all clients.

        The case tells which by running again in a runner of its own, where it would send that request itself.
        """
        seen = self._finish(job)
        if not job.intruders or (lane.sent_late and not job.intruders & lane.shared):
            return seen
        with self._lane(lane.sdk) as fresh:
            fresh.submit(again := Job(job.order))
            alone = self._finish(again)
        if len(alone.requests) > len(seen.requests):
            lane.shared |= job.intruders
            return alone
        lane.sent_late |= not job.intruders <= lane.shared
        return seen

    def _finish(self, job: Job) -> Observation:
        while not job.done:
            if not job.answered and all(lane.self_sufficient for lane in self._lanes):
                time.sleep(_GATHER_SECONDS)
            self._pump(hurry=job.answered)
        return job.observation()

    @property
    def handlers(self) -> dict[str, frozenset[str]]:
        """The names of each SDK's handlers, once it has run a case."""
        return {lane.sdk.name: lane.handlers for lane in self._lanes}

    def late_requests(self) -> list[LateRequest]:
        """Takes the requests that came after their case was over, once pending work has had its time."""
        self._pump_while(lambda: any(lane.lingering for lane in self._lanes), limits.LINGER_SECONDS)
        self._pump(hurry=True)
        self._pump_while(lambda: any(lane.hearing_strays for lane in self._lanes), 1)
        late = []
        for lane in self._lanes:
            for number, request in lane.late_requests():
                if number == 0:
                    raise SetupError(
                        f"the SDK {lane.sdk.name} sent a request while it was loading, outside any case: "
                        f"{request.method} {request.origin}{request.target.partition('?')[0]}. "
                        "Turn that off in its adapter, or with `env` in parity.toml."
                    )
                late.append(LateRequest(self._names[number - 1], lane.sdk.name, request))
        return late

    def _submit(self, case: Case) -> list[Job]:
        if case.service is not None:
            load_factory(case.service)
        self._names.append(case.name)
        order = Order(len(self._names), case)
        jobs = [Job(order) for _ in self._lanes]
        for lane, job in zip(self._lanes, jobs, strict=True):
            lane.submit(job)
        return jobs

    def _feed(self) -> bool:
        return any([lane.feed() for lane in self._lanes])  # noqa: C419 - every lane must be fed

    def _pump_while(self, condition: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while condition() and time.monotonic() < deadline:
            self._pump(hurry=True)

    def _pump(self, *, hurry: bool) -> None:
        """One turn of the loop. `hurry` is for waits that no socket of the selector will end."""
        hurry |= self._feed()
        for key, _ in self._selector.select(0.001 if hurry else _WATCH_SECONDS):
            key.data()
        if time.monotonic() - self._watched >= _WATCH_SECONDS:
            self._watched = time.monotonic()
            for lane in self._lanes:
                lane.watch()
