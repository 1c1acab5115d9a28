"""Takes an SDK's cases one after another, and keeps a runner ready for the next."""

from collections.abc import Mapping
from typing import NamedTuple

from .job import Queue
from .runner import Runner, Site
from .signals import uninterrupted

_PLENTY = 32


class Options(NamedTuple):
    timeout: float = 10
    """Seconds for one case."""
    debug: bool = False
    """Runners share the terminal, and nothing times out."""
    jobs: int = 1
    """Lanes for each SDK."""


class Lane:
    def __init__(self, queue: Queue, site: Site, *, alone: bool) -> None:
        self.queue = queue
        self.runners: list[Runner] = []
        """Oldest first. At most one has cases; the rest are spare, leaving, or for another `env`."""
        self._site = site
        self._alone = alone
        self._wears_out = False

    @uninterrupted()
    def start(self, env: Mapping[str, str]) -> Runner:
        self.runners.append(Runner(self.queue, self._site, env))
        return self.runners[-1]

    def feed(self) -> bool:
        """Sends what a runner can take now. True if bytes are left over."""
        for runner in [each for each in self.runners if each.over]:
            self._wears_out |= runner.used and not runner.leaving
            self._retire(runner)
        while self.queue.waiting and (taker := self._taker(self.queue.waiting[0][1].case.env)):
            taker.send(self.queue.take())
        return any([runner.flush() for runner in self.runners])  # noqa: C419 - every one must be flushed

    def _taker(self, env: Mapping[str, str]) -> Runner | None:
        for runner in self.runners:
            if runner.sent:
                has_share = not self._alone and len(runner.sent) >= _PLENTY
                return runner if runner.env == env and runner.has_room and not has_share else None
        fitting = [runner for runner in self.runners if runner.env == env and not runner.leaving]
        if env and not fitting:
            for runner in self.runners:
                if runner.env:
                    runner.dismiss()
        needs_spare = (self._wears_out or self.queue.isolate) and not env and not self._site.debug
        while len(fitting) < 1 + needs_spare:
            fitting.append(self.start(env))
        return fitting[0] if fitting[0].has_room and not fitting[0].over else None

    @property
    def busy(self) -> bool:
        return bool(self.queue.waiting) or any(runner.sent for runner in self.runners)

    @property
    def self_sufficient(self) -> bool:
        """It has nothing to do, or plenty, of a kind that has not needed the server of late."""
        return not self.busy or any(min(len(each.sent), each.unconnected) >= _PLENTY for each in self.runners)

    def restart(self) -> None:
        for runner in [each for each in self.runners if each.used]:
            self._retire(runner)

    @uninterrupted()
    def _retire(self, runner: Runner) -> None:
        self.runners.remove(runner)
        runner.retire()
