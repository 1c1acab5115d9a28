"""Runs cases as often, and in as many processes, as it takes to see what varies in them."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..driver.pool import Pool
from ..gate import CLOCK_STEP_MS, Gate
from ..judge.agreement import describe_exchanges
from ..model import jsontext
from ..model.case import Case
from ..model.observation import Observation
from ..model.pointer import child
from ..model.values import written
from .patterns import steady_words
from .samples import Evidence, varies
from .times import tells_real_time

_RUNS = 20
"""For a case that varies: two runs say that it does, but not how widely."""
_RUNS_IN_DOUBT = (60, 180)
_PROCESSES = 6
"""Further ones, for a value that is made once in each."""

_Runs = dict[str, list[Mapping[str, Observation]]]


class Sampler:
    """Gathers the evidence for one batch of cases."""

    def __init__(self, gate: Gate, cases: Sequence[Case]) -> None:
        self._gate = gate
        self._runs: _Runs = {case.name: [] for case in cases}
        self._fresh: _Runs = {case.name: [] for case in cases}
        started, self._lag = time.monotonic(), 0.0
        self._run(cases, 1)
        self._lag = time.monotonic() - started
        self._run(cases, 2)
        self._run([case for case in self.sound(cases) if self._may_vary(case)], _RUNS)

    def evidence(self, case: Case) -> Evidence:
        fresh = self._fresh[case.name]
        return Evidence([*self._runs[case.name], *fresh], len(fresh), self._lag)

    def sound(self, cases: Sequence[Case]) -> list[Case]:
        """Those that every SDK has run to their end each time."""
        return [
            case
            for case in cases
            if not any(seen.problem for observed in self.evidence(case).runs for seen in observed.values())
        ]

    def probe(self, cases: Sequence[Case]) -> None:
        """Looks again at what stood still so far, and may yet be a process's own id or the time."""
        ticking = [case for case in cases if tells_real_time(_text(self._exchanges(case, slice(1, 2))))]
        if ticking:
            time.sleep(1)  # A clock that cannot be set ahead has to move by itself.
            self._run(ticking, _RUNS + 1)
        names = {case.name for case in ticking}
        steady = {case.name: self._steady(case) for case in cases}
        suspects = [case for case in cases if case.name in names or len(set(steady[case.name])) > 1]
        self._run_afresh(suspects)
        moved = [case for case in self.sound(suspects) if self._steady(case) != steady[case.name]]
        self._run(moved, _RUNS)
        for _ in range(_PROCESSES - 1):
            self._run_afresh(moved)

    def settle(self, cases: Sequence[Case], in_doubt: Callable[[Case], bool]) -> None:
        """Gives more runs to the cases in doubt, unless their replies take real time."""
        cases = [case for case in cases if len(self._runs[case.name]) >= _RUNS and _is_quick(case)]
        for count in _RUNS_IN_DOUBT:
            cases = list(filter(in_doubt, self.sound(cases)))
            self._run(cases, count)

    def _may_vary(self, case: Case) -> bool:
        """Jitter with a cap or a floor often gives one wait twice."""
        sleeps = any(any(seen.waits_ms or ()) for seen in self._runs[case.name][0].values())
        return (sleeps and _is_quick(case)) or varies(self._exchanges(case))

    def _run(self, cases: Sequence[Case], count: int) -> None:
        """Brings each case up to that many runs, each with its clock further ahead."""
        due = [(case, len(self._runs[case.name])) for case in self.sound(cases)]
        turns = (_ahead(case, turn) for turn in range(count) for case, done in due if turn >= done)
        for case, observed in self._gate.pool.run(turns):
            self._runs[case.name].append(observed)

    def _run_afresh(self, cases: Sequence[Case]) -> None:
        if cases := self.sound(cases):
            with Pool(self._gate.sdks, self._gate.pool.options, build=lambda *_: None) as pool:
                for case, observed in pool.run(cases):
                    self._fresh[case.name].append(observed)

    def _exchanges(self, case: Case, runs: slice = slice(None)) -> list[dict[str, dict[str, Any]]]:
        return [describe_exchanges(case, self._gate.sdks, each) for each in self.evidence(case).runs[runs]]

    def _steady(self, case: Case) -> list[frozenset[tuple[str, str]]]:
        """For each SDK: the values, and the words of texts, that all of its runs have at a place."""
        exchanges = self._exchanges(case)
        return [frozenset(_steady([each[sdk.name] for each in exchanges], "")) for sdk in self._gate.sdks]


def _is_quick(case: Case) -> bool:
    return not any(reply.delay_ms or reply.fault == "hang" for reply in case.replies)


def _ahead(case: Case, turn: int) -> Case:
    return case._replace(clock_ms=turn * CLOCK_STEP_MS)


def _text(value: Any) -> str:
    return jsontext.dumps(written(value))


def _steady(values: Sequence[Any], at: str) -> Iterator[tuple[str, str]]:
    if at in ("/error/type", "/error/message"):
        return  # Each language has its own.
    if all(isinstance(value, list) for value in values):
        for index, column in enumerate(zip(*values, strict=False)):
            yield from _steady(column, child(at, index))
    elif all(isinstance(value, dict) for value in values):
        for key in values[0]:
            yield from _steady([value.get(key) for value in values], child(at, key))
    elif not varies(values):
        whole = isinstance(values[0], float) and values[0].is_integer()
        yield at, _text(int(values[0]) if whole else values[0])
    elif all(isinstance(value, str) for value in values):
        yield from ((at, word) for word in steady_words(values))
