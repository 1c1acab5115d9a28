"""All the runners of one run, side by side."""

import itertools
import selectors
import tempfile
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

from ..model.case import Case
from ..model.observation import Observation
from ..model.sdk import Sdk
from .authority import Authority
from .build import build_all
from .job import Job, Order, Queue
from .lane import Lane
from .lane import Options as Options
from .launch import command_line
from .runner import Runner, Site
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


class Ticket(NamedTuple):
    """A case that has been submitted."""

    number: int
    case: Case
    jobs: list[Job]


class Pool:
    """Starts the runners on entry, without waiting for them, and ends them on exit.

    One thread drives every runner through a selector. Only the loopback server's connections get threads.
    """

    def __init__(self, sdks: Sequence[Sdk], options: Options, build: Build = build_all) -> None:
        self._build = build
        self.sdks = sdks
        self.options = options
        self._queues = [Queue(sdk) for sdk in sdks]
        self._lanes: list[Lane] = []
        self._numbers = itertools.count(1)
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
            if sdk.build and not sdk.launcher:
                command_line(
                    sdk, debug=False
                )  # A missing interpreter is a clearer cause than a failed build.
        self._build(self.sdks, scratch)
        authority, (timeout, debug, jobs) = Authority(scratch / "ca.pem"), self.options
        stack.callback(self._close_runners)
        for queue, index in itertools.product(self._queues, range(jobs)):
            site = Site(self._selector, authority, Path(tempfile.mkdtemp(dir=scratch)), timeout, debug)
            self._lanes.append(Lane(queue, site, alone=jobs == 1))
            if index == 0:
                self._lanes[-1].start({})

    def _runners(self) -> list[Runner]:
        return [runner for lane in self._lanes for runner in lane.runners]

    def _close_runners(self) -> None:
        with ExitStack() as stack:
            for runner in self._runners():
                stack.callback(runner.close)
                runner.process.stop()

    @property
    def handlers(self) -> dict[str, frozenset[str]]:
        """The names of each SDK's handlers, once it has run a case."""
        return {queue.sdk.name: queue.handlers for queue in self._queues}

    def run(self, cases: Iterable[Case]) -> Iterator[tuple[Case, dict[str, Observation]]]:
        """Each case with what every SDK did, in the order given."""
        upcoming, ahead = iter(cases), _AHEAD if isinstance(cases, Sequence) else _AHEAD_OF_A_STREAM
        running: deque[Ticket] = deque()
        try:
            while True:
                if len(running) <= ahead // 2:
                    running.extend(map(self.submit, itertools.islice(upcoming, ahead - len(running))))
                    self._feed()
                if not running:
                    return
                ticket = running.popleft()
                yield ticket.case, self.result(ticket)
        finally:
            for queue in self._queues:
                queue.drop({ticket.number for ticket in running})

    def submit(self, case: Case) -> Ticket:
        """Queues a case. It runs while any result is waited for."""
        if case.service is not None:
            load_factory(case.service)
        order = Order(next(self._numbers), case)
        jobs = [Job(order, queue) for queue in self._queues]
        for job in jobs:
            job.queue.put(job)
        return Ticket(order.number, case, jobs)

    def result(self, ticket: Ticket) -> dict[str, Observation]:
        for job in ticket.jobs:
            while not job.done:
                if not job.answered and all(lane.self_sufficient for lane in self._lanes):
                    time.sleep(_GATHER_SECONDS)
                self._pump(hurry=job.answered)
        return {job.queue.sdk.name: job.observation() for job in ticket.jobs}

    def restart(self) -> None:
        """The cases from now on run in fresh processes."""
        for lane in self._lanes:
            lane.restart()

    def isolate(self, names: Collection[str]) -> None:
        """From now on, each case of these SDKs has a process of its own."""
        for lane in self._lanes:
            if lane.queue.sdk.name in names:
                lane.queue.isolate = True
                lane.restart()

    def finish(self) -> set[str]:
        """Ends the runners as programs end. Names the SDKs that sent a request then, or between cases."""
        while any(lane.busy for lane in self._lanes):
            self._pump(hurry=False)
        for runner in self._runners():
            runner.dismiss()
        while not all(runner.over for runner in self._runners()):
            self._pump(hurry=True)
        for runner in self._runners():
            runner.process.stop()
        self._feed()
        names = {queue.sdk.name for queue in self._queues if queue.sent_at_exit}
        for queue in self._queues:
            queue.sent_at_exit = False
        return names

    def _feed(self) -> bool:
        return any([lane.feed() for lane in self._lanes])  # noqa: C419 - every lane must be fed

    def _pump(self, *, hurry: bool) -> None:
        """One turn of the loop. `hurry` is for waits that no socket of the selector will end."""
        hurry |= self._feed()
        for key, _ in self._selector.select(0.001 if hurry else _WATCH_SECONDS):
            key.data()
        if time.monotonic() - self._watched >= _WATCH_SECONDS:
            self._watched = time.monotonic()
            for runner in self._runners():
                runner.watch()
