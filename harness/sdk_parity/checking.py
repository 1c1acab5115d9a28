"""Judges a run of cases, with what no single run shows: an id that stands still, or a call out of mode."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from .driver.pool import Pool, Ticket
from .judge.freshness import stale_ids, twice, values_at
from .judge.known import amended
from .judge.modes import Manner, manner_of, out_of_mode
from .judge.verdicts import judge
from .model.case import Case
from .model.observation import Observed
from .model.sdk import Sdk
from .model.verdict import CaseResult, Difference


class Checker:
    def __init__(
        self,
        pool: Pool,
        sdks: Sequence[Sdk],
        manners: Mapping[str, Counter[Manner]],
        shown: Callable[[CaseResult, Observed], CaseResult],
    ) -> None:
        self._pool = pool
        self._sdks = sdks
        self._manners = manners
        self._shown = shown
        self._results: list[CaseResult] = []
        self._doubled: dict[int, tuple[Observed, Ticket]] = {}
        self._by_manner: dict[tuple[str, Manner], list[int]] = defaultdict(list)
        self._ids: set[tuple[str, str]] = set()
        self._calls: set[tuple[str, tuple[str, ...]]] = set()

    def take(self, case: Case, observed: Observed) -> None:
        index = len(self._results)
        self._results.append(self._shown(judge(case, self._sdks, observed), observed))
        for sdk in self._sdks:
            if manner := manner_of(sdk, observed[sdk.name]):
                self._manners[sdk.name][manner] += 1
                self._by_manner[sdk.name, manner].append(index)
        if case.expect and case.expect.fresh and self._may_be_stale(case, case.expect.fresh, observed):
            self._doubled[index] = observed, self._pool.submit(twice(case, observed))

    def _may_be_stale(self, case: Case, places: tuple[str, ...], observed: Observed) -> bool:
        """One case tells for its method. A later one needs a look only if an id comes up again."""
        ids = {
            (sdk.name, repr(value))
            for sdk in self._sdks
            for value in values_at(places, case, sdk, observed[sdk.name]).values()
        }
        doubtful = (case.call, places) not in self._calls or not self._ids.isdisjoint(ids) or bool(case.known)
        self._calls.add((case.call, places))
        self._ids |= ids
        return doubtful

    def results(self) -> list[CaseResult]:
        further: dict[int, dict[str, list[Difference]]] = defaultdict(lambda: defaultdict(list))
        for index, (once, ticket) in self._doubled.items():
            doubled = self._pool.result(ticket)
            for sdk in self._sdks:
                if stale := stale_ids(self._results[index].case, sdk, once[sdk.name], doubled[sdk.name]):
                    further[index][sdk.name] += stale
        sdks = {sdk.name: sdk for sdk in self._sdks}
        for (name, manner), indexes in self._by_manner.items():
            if difference := out_of_mode(sdks[name], self._manners[name], manner):
                for index in indexes:
                    further[index][name].append(difference)
        for index, differences in further.items():
            self._results[index] = amended(self._results[index], differences)
        return self._results
