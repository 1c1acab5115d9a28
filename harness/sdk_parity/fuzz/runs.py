"""Runs cases so that a request which comes after its case was over can be put back with it."""

from collections.abc import Iterable, Iterator

from ..driver.pool import LateRequest, Pool
from ..model.case import Case
from .oracle import Observed


class Runs:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._batch = 0

    def at_once(self, cases: Iterable[Case]) -> Iterator[Observed]:
        """What each case has done by its end."""
        self._batch += 1
        # The pool tells late requests by name, which all changes of one case share.
        named = (case._replace(name=f"{self._batch} {index}") for index, case in enumerate(cases))
        return (observed for _, observed in self._pool.run(named))

    def late(self) -> dict[int, list[LateRequest]]:
        """What the last batch has sent since, by the case's index. This may wait for pending work."""
        found: dict[int, list[LateRequest]] = {}
        for each in self._pool.late_requests():
            batch, index = map(int, each.case.split())
            if batch == self._batch:
                found.setdefault(index, []).append(each)
        return found

    def in_full(self, cases: Iterable[Case]) -> list[Observed]:
        """What each case does, late requests included."""
        runs = [dict(observed) for observed in self.at_once(cases)]
        for index, late in self.late().items():
            for _, sdk, request in late:
                seen = runs[index][sdk]
                # Nothing has timed the wait before it.
                runs[index][sdk] = seen._replace(requests=[*seen.requests, request], waits_ms=None)
        return list(runs)
