"""Runs the sweep and the combinations, and turns what they hit into findings."""

import contextlib
import re
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..gate import CLOCK_STEP_MS, Gate
from ..judge.secrets import at_credential
from ..model.case import Case
from ..model.errors import SetupError
from ..model.values import ABSENT
from . import oracle
from .arguments import as_null
from .causes import Hit, evidence, group
from .changes import as_operation, changed
from .seeds import plant
from .sweep import Trial, fertile, plan_sweep
from .warnings import plainly_wrong

_CONFIRMATIONS = 3
"""More runs for the one hit that stands for a group: a value with few states can repeat by chance."""
_SHRINK_STEPS = 40


class Finding(NamedTuple):
    seed: Case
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
        self._tried = 0
        self._hits: list[Hit] = []
        self._warnings: dict[tuple[Any, ...], Agreed] = {}
        self._known: set[tuple[str, ...]] = set()
        self._optional: list[Trial] = []

    def run(self, cases: Sequence[Case], seed: int, seconds: float) -> FuzzResult:
        seeds = list(plant(self._gate, cases))
        self._tried = len(seeds)
        for each in seeds:
            found = oracle.unexcused(each.splits, (), each.known)
            self._known |= {(each.case.call, *evidence(split)) for split in each.splits if split not in found}
            if found and not each.accepted:
                self._hits.append(Hit(Trial(each, ()), each.observed, found))
            elif not each.splits:
                self._warn(Trial(each, ()), each.observed)
        sweep, spare = plan_sweep(fertile(seeds))
        if not sweep and not self._hits:
            raise SetupError(
                "no selected case has anything to change, or runs to its end. See `parity check`."
            )
        harmless = self._try(sweep)
        harmless += self._try([Trial(each.seed, (as_null(each.changes[0]),)) for each in self._optional])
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

    def _observe(self, trials: Iterable[Trial], turn: int = 0) -> Iterable[Hit]:
        """Each trial with the splits that count, if any."""
        running: dict[int, Trial] = {}

        def cases() -> Iterable[Case]:
            for trial in trials:
                case = changed(trial.seed.case, trial.changes)._replace(clock_ms=turn * CLOCK_STEP_MS)
                running[id(case)] = trial
                yield case

        for case, observed in self._gate.pool.run(cases()):
            trial = running.pop(id(case))
            rules = {change.hazard.rule for change in trial.changes}
            found = oracle.splits(case, self._gate.sdks, observed, rules)
            if found:
                found = oracle.unexcused(found, trial.seed.excused if trial.changes else (), trial.seed.known)
                found = [] if found and (case.call, *evidence(found[0])) in self._known else found
            yield Hit(trial, observed, found)

    def _confirm(self, hits: list[Hit], turn: int = 1) -> list[Hit]:
        again = list(self._observe((hit.trial for hit in hits), turn))
        pairs = zip(hits, again, strict=True)
        return [
            one._replace(splits=kept)
            for one, two in pairs
            if (kept := oracle.confirmed(one.splits, two.splits))
        ]

    def _try(self, trials: Iterable[Trial]) -> list[Trial]:
        """Keeps the confirmed hits, and gives the trials that every SDK took in its stride."""
        suspects, harmless = [], []
        for hit in self._observe(trials):
            self._tried += 1
            trial, observed = hit.trial, hit.observed
            taken = not any(seen.problem or (seen.error and not seen.requests) for seen in observed.values())
            if (
                taken
                and len(trial.changes) == 1
                and trial.changes[0].hazard.value is ABSENT
                and trial.changes[0].hazard.rule
            ):
                self._optional.append(trial)
            if hit.splits:
                suspects.append(hit)
            elif taken:
                self._warn(trial, observed)
                if trial.changes[0].hazard.rule in ("", "omission"):
                    harmless.append(trial)
        self._hits += self._confirm(suspects)
        return harmless

    def _shrunk(self, hit: Hit) -> Hit:
        from .combining import simpler

        for _ in range(_SHRINK_STEPS):
            smaller = self._confirm([each for each in self._observe(simpler(hit.trial)) if each.splits])
            if not smaller:
                break
            hit = smaller[0]
        return hit

    def _warn(self, trial: Trial, observed: oracle.Observed) -> None:
        if len(trial.changes) < 2 and (message := plainly_wrong(trial, observed)):
            case, request = trial.seed.case, next(iter(observed.values())).requests[0]
            key = (case.call, message, *(change.place for change in trial.changes if "escapes" in message))
            shown = self._gate.masker(case, observed).text(f"{request.method} {request.target}")
            self._warnings.setdefault(key, Agreed(case, _in_words(trial), message, shown))

    def _finding(self, hits: list[Hit]) -> Finding | None:
        for hit in sorted(hits, key=lambda hit: len(hit.trial.changes))[:3]:
            reruns = [
                again for turn in range(_CONFIRMATIONS) for again in self._observe([hit.trial], turn + 2)
            ]
            for again in reruns:
                hit = hit._replace(splits=oracle.confirmed(hit.splits, again.splits))
            if hit.splits:
                return self._describe(hit, reruns[0].observed, hits)
        return None

    def _describe(self, hit: Hit, rerun: oracle.Observed, hits: list[Hit]) -> Finding:
        gate, (seed, changes), split = self._gate, hit.trial, hit.splits[0]
        case = changed(seed.case, changes)
        operation = as_operation(gate.contract.operation(case), seed.case, changes)
        masker = gate.masker(case, hit.observed, fakes=operation)
        observed = oracle.steady(
            *(oracle.behaviours(case, gate.sdks, each) for each in (hit.observed, rerun))
        )
        values = list(split.values)
        if re.fullmatch(r"/error|/wire/\d+", split.at):
            values = [oracle.value_at(each, split.at) for each in observed.values()]
        secret = at_credential(split.at) and not split.is_about_renewal
        kinds = dict.fromkeys(change.hazard.kind for change in changes)
        return Finding(
            seed=seed.case,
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
