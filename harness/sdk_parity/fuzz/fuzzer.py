"""Runs the sweep and the combinations, and turns what they hit into findings."""

import contextlib
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..gate import CLOCK_STEP_MS, Gate
from ..judge.credentials import at_credential
from ..model.case import Case
from ..model.errors import SetupError
from ..model.values import ABSENT
from . import oracle
from .arguments import for_optional
from .causes import Hit, evidence, group
from .changes import as_operation, changed
from .oracle import Excuses
from .runs import Runs
from .seeds import plant
from .sweep import Trial, fertile, plan_sweep
from .warnings import plainly_wrong

_CONFIRMATIONS = 3
"""More runs for the one hit that stands for a group: a value with few states can repeat by chance."""
_SHRINK_STEPS = 40


class Finding(NamedTuple):
    seed: Case
    case: Case
    """The seed with its changes."""
    changes: tuple[tuple[str, str], ...]
    """Each changed place with its new value, in words."""
    kind: str
    at: str
    values: dict[str, Any]
    """What each SDK has at that place."""
    observed: dict[str, dict[str, Any]]
    operation: dict[str, Any]
    similar: int
    """How many more hits seem to have this cause."""
    calls: tuple[str, ...]


class Agreed(NamedTuple):
    """Something plainly wrong that every SDK does."""

    seed: Case
    changes: tuple[tuple[str, str], ...]
    message: str
    request: str


class FuzzResult(NamedTuple):
    sdks: tuple[str, ...]
    tried: int
    unswept: int
    findings: list[Finding]
    warnings: list[Agreed]
    saved: int = 0
    """How many findings were new to the file that they were saved in."""

    @property
    def ok(self) -> bool:
        return not self.findings


def fuzz(gate: Gate, cases: Sequence[Case], *, seed: int = 0, seconds: float = 0) -> FuzzResult:
    """Sweeps every single change, then combines changes for `seconds`."""
    gate.require_two_sdks("`parity fuzz`")
    return _Fuzzer(gate).run(cases, seed, seconds)


class _Fuzzer:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._runs = Runs(gate.pool)
        self._tried = 0
        self._hits: list[Hit] = []
        self._warnings: dict[tuple[Any, ...], Agreed] = {}
        self._known: set[tuple[str, ...]] = set()
        self._optional: list[Trial] = []

    def run(self, cases: Sequence[Case], seed: int, seconds: float) -> FuzzResult:
        seeds = plant(self._gate, self._runs, cases)
        self._tried = len(seeds)
        for each in seeds:
            found = oracle.unexcused(each.splits, Excuses(each.excuses.known))
            self._known |= {(each.case.call, *evidence(split)) for split in each.splits if split not in found}
            if found and not each.accepted:
                late = any(seen.waits_ms is None for seen in each.observed.values())  # See `Runs.in_full`.
                self._hits.append(Hit(Trial(each, ()), each.observed, found, late))
            else:
                self._warn(Trial(each, ()), each.observed)
        sweep, spare = plan_sweep(fertile(seeds))
        if not sweep and not self._hits:
            raise SetupError(
                "no selected case has anything to change, or runs to its end. See `parity check`."
            )
        harmless = self._try(sweep)
        while self._optional:
            optional, self._optional = self._optional, []
            harmless += self._try(
                Trial(each.seed, (change,)) for each in optional for change in for_optional(each.changes[0])
            )
        if seconds:
            spare = self._combine(harmless, spare, seed, seconds)
        findings = [finding for hits in group(self._hits) if (finding := self._finding(hits))]
        order = {case.name: index for index, case in enumerate(cases)}
        findings.sort(key=lambda finding: order[finding.seed.name])
        names = tuple(sdk.name for sdk in self._gate.sdks)
        return FuzzResult(names, self._tried, len(spare), findings, list(self._warnings.values()))

    def _combine(self, harmless: list[Trial], spare: list[Trial], seed: int, seconds: float) -> list[Trial]:
        """Takes turns with what the sweep had no budget for, and gives back the rest of that."""
        from .combining import combinations

        deadline = 0.0
        with contextlib.closing(combinations(harmless, seed)) as batches:
            for batch in batches:
                # Hypothesis can take seconds to start, and would leave a short run nothing.
                deadline = deadline or time.monotonic() + seconds
                turn, spare = spare[:100], spare[100:]
                self._try(turn)
                before = len(self._hits)
                self._try(trial for trial in batch if time.monotonic() < deadline)
                self._hits[before:] = [self._shrunk(hits[0]) for hits in group(self._hits[before:])]
                if time.monotonic() >= deadline:
                    break
        return spare

    def _observe(
        self, trials: Iterable[Trial], turns: Sequence[int] = (0,), late: bool = False
    ) -> Iterator[Hit]:
        """Each trial at each turn of the clock, with the splits that count, if any."""
        running: deque[tuple[Trial, Case]] = deque()

        def cases() -> Iterable[Case]:
            for trial in trials:
                for turn in turns:
                    case = changed(trial.seed.case, trial.changes)._replace(clock_ms=turn * CLOCK_STEP_MS)
                    running.append((trial, case))
                    yield case

        for observed in (self._runs.in_full if late else self._runs.at_once)(cases()):
            trial, case = running.popleft()
            found = oracle.splits(case, self._gate.sdks, observed, trial.changes)
            if found:
                excuses = trial.seed.excuses
                found = oracle.unexcused(found, excuses if trial.changes else Excuses(excuses.known))
                found = [] if found and (case.call, *evidence(found[0])) in self._known else found
            yield Hit(trial, observed, found, late)

    def _confirm(self, hits: list[Hit]) -> list[Hit]:
        again = list(self._observe((hit.trial for hit in hits), [1], any(hit.late for hit in hits)))
        pairs = zip(hits, again, strict=True)
        return [
            one._replace(splits=kept)
            for one, two in pairs
            if (kept := oracle.confirmed(one.splits, two.splits))
        ]

    def _try(self, trials: Iterable[Trial]) -> list[Trial]:
        """Keeps the confirmed hits, and gives the trials that every SDK took in its stride."""
        outcomes = list(map(self._sorted_out, self._observe(trials)))
        self._tried += len(outcomes)
        if late := sorted(self._runs.late()):
            again = self._observe([outcomes[index][0].trial for index in late], late=True)
            for index, hit in zip(late, again, strict=True):
                outcomes[index] = self._sorted_out(hit)
        self._hits += self._confirm([hit for hit, _ in outcomes if hit.splits])
        harmless = []
        for hit, taken in outcomes:
            hazard = hit.trial.changes[0].hazard
            if taken and len(hit.trial.changes) == 1 and hazard.value is ABSENT and hazard.rule:
                self._optional.append(hit.trial)
            if taken and not hit.splits and hazard.rule in ("", "omission"):
                harmless.append(hit.trial)
        return harmless

    def _sorted_out(self, hit: Hit) -> tuple[Hit, bool]:
        """What is worth keeping of a run, and whether every SDK took its arguments."""
        seen = hit.observed.values()
        taken = not any(each.problem or (each.error and not each.requests) for each in seen)
        if any(change.hazard.rule == "omission" for change in hit.trial.changes):
            # A handler may miss an argument only after its first request.
            taken &= len({each.error is None for each in seen}) == 1
        if taken and not hit.splits:
            self._warn(hit.trial, hit.observed)
        return hit if hit.splits else hit._replace(observed={}), taken

    def _shrunk(self, hit: Hit) -> Hit:
        from .combining import simpler

        for _ in range(_SHRINK_STEPS):
            tried = self._observe(simpler(hit.trial), late=hit.late)
            smaller = self._confirm([each for each in tried if each.splits])
            if not smaller:
                break
            hit = smaller[0]
        return hit

    def _warn(self, trial: Trial, observed: oracle.Observed) -> None:
        if len(trial.changes) < 2 and (fault := plainly_wrong(trial, observed)):
            case, (message, request) = trial.seed.case, fault
            key = (case.call, message, *(change.place for change in trial.changes if "escapes" in message))
            shown = self._gate.masker(case, observed).text(f"{request.method} {request.target}")
            self._warnings.setdefault(key, Agreed(case, _in_words(trial), message, shown))

    def _finding(self, hits: list[Hit]) -> Finding | None:
        for hit in sorted(hits, key=lambda hit: len(hit.trial.changes))[:3]:
            reruns = list(self._observe([hit.trial], range(2, 2 + _CONFIRMATIONS), hit.late))
            for again in reruns:
                hit = hit._replace(splits=oracle.confirmed(hit.splits, again.splits))
            if hit.splits:
                return self._describe(hit, reruns[0], hits)
        return None

    def _describe(self, hit: Hit, rerun: Hit, hits: list[Hit]) -> Finding:
        gate, (seed, changes), split = self._gate, hit.trial, hit.splits[0]
        case = changed(seed.case, changes)
        operation = as_operation(gate.contract.operation(case), seed.case, changes)
        masker = gate.masker(case, hit.observed, fakes=operation)
        observed = oracle.steady(
            *(oracle.behaviours(case, gate.sdks, each) for each in (hit.observed, rerun.observed))
        )
        values = list(split.values)
        if re.fullmatch(r"/error|/wire/\d+", split.at):
            values = [oracle.value_at(each, split.at) for each in observed.values()]
        elif not split.at.startswith("/waits_ms") and not split.is_about_renewal:
            again = next(each for each in rerun.splits if each.at == split.at and not each.is_about_renewal)
            values = oracle.steady(values, list(again.values))
        secret = at_credential(split.at) and not split.is_about_renewal
        kinds = dict.fromkeys(change.hazard.kind for change in changes)
        return Finding(
            seed=seed.case,
            case=case,
            changes=_in_words(hit.trial),
            kind=" and ".join(kinds) or "drift in the case as it stands",
            at=masker.text(split.at),
            values={name: masker.value(v, secret=secret) for name, v in zip(observed, values, strict=True)},
            observed=masker.value(observed),
            operation=operation,
            similar=len(hits) - 1,
            calls=tuple(dict.fromkeys(each.trial.seed.case.call for each in hits)),
        )


def _in_words(trial: Trial) -> tuple[tuple[str, str], ...]:
    return tuple((change.where, change.hazard.label) for change in trial.changes)
