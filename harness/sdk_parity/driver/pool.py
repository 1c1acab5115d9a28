"""All the runners of one run, side by side."""

import itertools
import selectors
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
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
        self.options = options
        self._lanes: list[Lane] = []
        self._names: list[str] = []
        self._strays: list[tuple[str, int, Request]] = []
        """The late requests of runners that have been replaced, with their SDKs and their cases' numbers."""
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
        stack.callback(self._close_lanes)
        for sdk in self.sdks:
            self._start_lane(sdk)

    def _start_lane(self, sdk: Sdk) -> Lane:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        lane = Lane(sdk, self.options, self._selector, self._authority, folder)
        self._lanes.append(lane)
        lane.start()
        return lane

    def _close_lanes(self) -> None:
        with ExitStack() as stack:
            for lane in self._lanes:
                stack.callback(lane.close)
            for lane in self._lanes:
                lane.doom()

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
            observed = {}
            for index, job in enumerate(jobs):
                observed[self.sdks[index].name] = self._observe(index, job, running)
            yield jobs[0].case, observed

    def _observe(self, index: int, job: Job, later: Iterable[list[Job]]) -> Observation:
        """A request from an earlier case's thread or timer is late, unless that works for all clients.

        The case tells which in a new runner, where it would send the request itself. That runner then takes
        over: the old one has had a request refused, and may be the worse for it.
        """
        lane = self._lanes[index]
        self._finish(job, or_intruded=not lane.sent_late)
        if lane.sent_late or not job.intruders:
            return job.observation()
        fresh, began = self._start_lane(lane.sdk), time.monotonic()
        fresh.submit(again := Job(job.order))
        self._finish(again)
        alone = again.observation()
        # If it takes far longer than it did alone, it is waiting for the refused request.
        self._pump_while(lambda: not job.done, 1 + 2 * (time.monotonic() - began))
        if job.done and len(alone.requests) <= len((seen := job.observation()).requests):
            lane.sent_late = True
            self._lanes.pop().close()
            return seen
        strays = [each for each in lane.late_requests() if each[0] not in job.intruders]
        self._strays += [(lane.sdk.name, *each) for each in strays]
        self._lanes[index] = self._lanes.pop()
        lane.close()
        for jobs in later:
            jobs[index].close()
            jobs[index] = Job(jobs[index].order)
            fresh.submit(jobs[index])
        return alone

    def _finish(self, job: Job, *, or_intruded: bool = False) -> None:
        while not job.done and not (or_intruded and job.intruders):
            if not job.answered and all(lane.self_sufficient for lane in self._lanes):
                time.sleep(_GATHER_SECONDS)
            self._pump(hurry=job.answered)

    @property
    def handlers(self) -> dict[str, frozenset[str]]:
        """The names of each SDK's handlers, once it has run a case."""
        return {lane.sdk.name: lane.handlers for lane in self._lanes}

    def late_requests(self) -> list[LateRequest]:
        """Takes the requests that came after their case was over, once pending work has had its time."""
        self._pump_while(lambda: any(lane.lingering for lane in self._lanes), limits.LINGER_SECONDS)
        self._pump(hurry=True)
        self._pump_while(lambda: any(lane.hearing_strays for lane in self._lanes), 1)
        strays, self._strays = self._strays, []
        strays += [(lane.sdk.name, *each) for lane in self._lanes for each in lane.late_requests()]
        for sdk, number, request in strays:
            if number == 0:
                raise SetupError(
                    f"the SDK {sdk} sent a request while it was loading, outside any case: "
                    f"{request.method} {request.origin}{request.target.partition('?')[0]}. "
                    "Turn that off in its adapter, or with `env` in parity.toml."
                )
        return [LateRequest(self._names[number - 1], sdk, request) for sdk, number, request in strays]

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
