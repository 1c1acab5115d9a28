"""Runs cases as often, and in as many processes, as it takes to see what in them is an id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..gate import Gate
from ..judge.agreement import splits
from ..judge.compare import equal
from ..judge.exchanges import describe_exchanges
from ..judge.freshness import twice
from ..model.case import Case
from ..model.observation import Observation, Observed
from ..model.pointer import leaves
from ..model.values import Span, Value
from .patterns import leading_id, shows_its_shape

_RUNS = 20
"""For an id whose alphabet and length two runs do not show."""
_PROCESSES = 6
"""For an id that is made once in each process."""


@dataclass
class Evidence:
    """The runs of one case."""

    runs: list[Observed]
    restarted: list[Observed] = field(default_factory=list)
    """Each in new processes."""
    doubled: Observed | None = None
    """With the call made twice on one client."""

    @property
    def all_runs(self) -> list[Observed]:
        return self.runs + self.restarted


def has_run(case: Case, observed: Observed) -> bool:
    """Whether every SDK that has the method took the case to its end."""
    taking_part = [seen for seen in observed.values() if not case.leaves_out(seen)]
    return bool(taking_part) and not any(seen.problem for seen in taking_part)


class Sampler:
    def __init__(self, gate: Gate, cases: Sequence[Case]) -> None:
        self._gate = gate
        self.evidence = {case.name: Evidence([observed]) for case, observed in gate.observe(cases)}

    def look_closer(self, cases: Sequence[Case]) -> None:
        for case, observed in self._gate.observe(case._replace(turn=1) for case in self._sound(cases)):
            self.evidence[case.name].runs.append(observed)
        varying = [case for case in self._sound(cases) if self._moved(case, 1)]
        self._measure(varying)
        varying = [case for case in varying if self._moved(case, 1)]
        self._double(varying)
        unclear = [case for case in varying if not all(map(shows_its_shape, self._moved(case, 1).values()))]
        turns = (case._replace(turn=turn) for turn in range(2, _RUNS) for case in unclear)
        for case, observed in self._gate.pool.run(turns):
            self._add(self.evidence[case.name].runs, case, observed)
        self._restart(self._sound(cases))

    def _sound(self, cases: Sequence[Case]) -> list[Case]:
        return [
            case for case in cases if all(has_run(case, each) for each in self.evidence[case.name].all_runs)
        ]

    def _add(self, runs: list[Observed], case: Case, observed: Observed) -> None:
        """Bounds are measured, so later runs can share them."""
        first = self.evidence[case.name].runs[0]
        runs.append({name: seen._replace(bounds=first[name].bounds) for name, seen in observed.items()})

    def _moved(self, case: Case, run: int) -> dict[tuple[str, str], Value]:
        """By SDK and place: the values that are other in that run than in the first."""
        runs = self.evidence[case.name].all_runs
        if all(_repeats(runs[0][name], seen) for name, seen in runs[run].items()):
            return {}
        first, other = (dict(self._leaves(case, runs[index])) for index in (0, run))
        return {key: value for key, value in other.items() if not equal(first.get(key), value)}

    def _leaves(self, case: Case, observed: Observed) -> Iterator[tuple[tuple[str, str], Value]]:
        for name, described in describe_exchanges(case, self._gate.sdks, observed).items():
            fields = observed[name].error.fields if observed[name].error else {}  # type: ignore[union-attr]
            whole: Value = described | {"error": {k: v for k, v in fields.items() if isinstance(v, str)}}
            yield from (((name, at), value) for at, value in leaves(whole))

    def _measure(self, cases: Sequence[Case]) -> None:
        """A number that varies may be jitter. Its bounds then are the same at both turns."""
        numeric = [case for case in cases if any(map(_is_number, self._moved(case, 1).values()))]
        turns = [(case, turn) for case in numeric for turn in (0, 1)]
        runs = [(case._replace(turn=turn), self.evidence[case.name].runs[turn]) for case, turn in turns]
        for (case, turn), observed in zip(turns, self._gate.all_measured(runs), strict=True):
            self.evidence[case.name].runs[turn] = observed

    def _double(self, cases: Sequence[Case]) -> None:
        doubled = (twice(case, self.evidence[case.name].runs[0]) for case in cases)
        for case, observed in self._gate.pool.run(doubled):
            self.evidence[case.name].doubled = observed

    def _restart(self, cases: Sequence[Case]) -> None:
        """A value that stands still, and is another in each SDK, may be the id of its process."""
        suspects: dict[str, list[Case]] = {}
        for case in cases:
            for values in self._standing_apart(case):
                suspects.setdefault(repr(values), []).append(case)
        if not suspects:
            return
        self._gate.pool.restart()
        firsts = {each[0].name: each[0] for each in suspects.values()}
        after = {
            case.name: repr(list(self._standing_apart(case, observed)))
            for case, observed in self._gate.pool.run(firsts.values())
        }
        moved = {c.name: c for key, each in suspects.items() if key not in after[each[0].name] for c in each}
        for turn in range(_PROCESSES if moved else 0):
            self._gate.pool.restart()
            for case, observed in self._gate.pool.run(each._replace(turn=turn) for each in moved.values()):
                self._add(self.evidence[case.name].restarted, case, observed)

    def _standing_apart(self, case: Case, observed: Observed | None = None) -> Iterator[list[Value]]:
        runs = self.evidence[case.name].runs
        found = splits(case, self._gate.sdks, observed or runs[0])
        moved = {at for _, at in self._moved(case, 1)} if found else set()
        for at, values in found:
            if {type(value) for value in values.values()} not in ({str}, {int}):
                continue
            if at not in moved:
                yield list(values.values())
            elif all(ids := [leading_id(value) for value in values.values()]):
                yield list(ids)


def _repeats(one: Observation, other: Observation) -> bool:
    return (one.requests, one.outcomes, one.done_ms) == (other.requests, other.outcomes, other.done_ms)


def _is_number(value: Value) -> bool:
    return isinstance(value, int | float | Span) or (
        isinstance(value, str) and value.replace(".", "").isdecimal()
    )
