"""Runs the trials, and confirms what they hit."""

import itertools
import math
import time
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from ..gate import Gate
from ..model.case import Case
from ..model.cause import Cause
from ..model.errors import SetupError
from ..model.observation import Observed
from . import ids, oracle
from .arguments import for_optional
from .causes import blames
from .changes import Change, Hazard, changed
from .codings import asks_for
from .combining import combinations, simpler
from .findings import Finding, FuzzResult, describe
from .hits import Hit, evidence, group
from .seeds import Seed, run_seeds, sdks_in
from .sorting import TIMED, add_timed, as_cause, by_cause, is_among, pinned_causes
from .sweep import Trial, plan_sweep
from .warnings import SharedFault, shared_faults

_LAST_TURNS = (2, 3, 4)
"""More runs for the one hit that stands for a group: an id with few states can repeat by chance."""
_SHRINK_STEPS = 40
_PARTS = 5
_TWICE = Change(("order",), Hazard("leaked state", "all cases twice, in one process", None))
_BACKWARDS = Change(
    ("order",), Hazard("leaked state", "without the cases before it, in a fresh process", None)
)


def fuzz(
    gate: Gate, cases: Sequence[Case], *, seed: int = 0, seconds: float = 0, whole: bool = True
) -> FuzzResult:
    """Sweeps every single change, then combines changes for `seconds`. `whole`: it is the usual contract."""
    gate.require_two_sdks("`parity fuzz`")
    seeds = gate.with_exits(lambda: run_seeds(gate, cases))
    sweep, spare = plan_sweep(seeds)
    fuzzer = _Fuzzer(gate, seeds)
    leaks = [hit for order in _other_orders(seeds) for hit in fuzzer.reorder(order)]
    if not sweep and not fuzzer.hits and not leaks:
        raise SetupError("no selected case has anything to change, or runs to its end. See `parity check`.")
    harmless = fuzzer.sweep(sweep)
    hits = by_cause([*leaks, *fuzzer.hits])
    if seconds:
        before = len(fuzzer.hits)
        spare = fuzzer.combine(combinations(harmless, seed), spare, time.monotonic() + seconds)
        add_timed(hits, by_cause(fuzzer.hits[before:]), gate.config.fuzz_accepted)
    findings, causes, accepted = _sorted_by_cause(gate, fuzzer, hits)
    order = {case.name: index for index, case in enumerate(cases)}
    findings.sort(key=lambda finding: order[finding.seed.name])
    names = tuple(sdk.name for sdk in gate.sdks)
    result = FuzzResult(names, fuzzer.tried, len(spare), findings, list(fuzzer.warnings.values()))
    # A cause may lie in what was left out, or behind a case that did not finish.
    whole &= len(cases) == len(gate.contract.cases) and len(gate.sdks) == len(gate.config.sdks)
    whole &= not any(each.is_trouble and not each.changes for each in findings)
    found = {each.id for each in accepted}
    stale = [
        key for key in gate.config.fuzz_accepted if whole and key not in found and not key.startswith(TIMED)
    ]
    return result._replace(causes=causes, accepted=accepted, stale=stale)


def _sorted_by_cause(
    gate: Gate, fuzzer: "_Fuzzer", hits: Mapping[str, list[Hit]]
) -> tuple[list[Finding], list[Cause], list[Cause]]:
    """The findings that are red, their causes, and the accepted causes."""
    findings: list[Finding] = []
    causes, accepted = [], []
    for key, own in hits.items():
        confirmed = filter(None, map(fuzzer.finding, group(own)))
        if first := next(confirmed, None):
            cause = as_cause(gate, own, first)
            if key in gate.config.fuzz_accepted and not first.is_trouble:
                accepted.append(cause._replace(reason=gate.config.fuzz_accepted[key]))
            else:
                findings += [first, *confirmed]
                causes.append(cause)
    return findings, sorted(causes, key=lambda cause: -len(cause.cases)), accepted


def _other_orders(seeds: list[Seed]) -> Iterator[list[Trial]]:
    """Backwards in a few parts, if a case leans on an earlier one; twice, if it spoils one."""
    seeds = [seed for seed in seeds if not any(seen.problem for seen in seed.observed.values())]
    size = math.ceil(len(seeds) / _PARTS) or 1
    for start in range(1, len(seeds), size):
        yield [Trial(seed, (_BACKWARDS,)) for seed in reversed(seeds[start : start + size])]
    yield [Trial(seed, (_TWICE,)) for seed in seeds * 2]


class _Fuzzer:
    def __init__(self, gate: Gate, seeds: list[Seed]) -> None:
        self._gate = gate
        self._explained = {(seed.case.call, evidence(split)) for seed in seeds for split in seed.known}
        self._pinned = pinned_causes(seeds)
        self.tried = len(seeds)
        self.hits = [Hit(Trial(seed), seed.observed, seed.drift) for seed in seeds if seed.drift]
        self.warnings: dict[Hashable, SharedFault] = {}
        for seed in seeds:
            self._warn(Trial(seed), seed.observed)

    def reorder(self, trials: list[Trial]) -> list[Hit]:
        """Runs them in fresh processes. To confirm a hit takes all of them again."""
        self.tried += len(trials)
        self._gate.pool.restart()
        runs = list(self._run(trials))
        if not any(run.splits for run in runs):
            return []
        self._gate.pool.restart()
        hits = self._confirmed(runs)
        # The sweep would meet the same leaks, and blame its own changes.
        self._explained |= {(hit.trial.seed.case.call, evidence(each)) for hit in hits for each in hit.splits}
        return hits

    def sweep(self, trials: Iterable[Trial]) -> list[Trial]:
        """Keeps the confirmed hits, and gives the trials that every SDK took in its stride."""
        hits, harmless, further = [], [], []
        for run in self._run(trials):
            self.tried += 1
            self._warn(run.trial, run.observed)
            seed, (change, *more) = run.trial
            is_taken = oracle.is_taken(run.observed, run.trial.changes)
            if is_taken and not more:
                further += [Trial(seed, (each,)) for each in for_optional(change)]
            if run.splits:
                hits.append(run)
            elif is_taken and change.hazard.rule in ("", "omission") and not change.hazard.coding:
                harmless.append(run.trial)
        self.hits += self._confirmed(hits)
        return harmless + (self.sweep(further) if further else [])

    def combine(self, combined: Iterator[Trial], spare: list[Trial], deadline: float) -> list[Trial]:
        """Takes turns with what the sweep had no budget for, and gives back the rest of that."""
        while time.monotonic() < deadline and ((batch := list(itertools.islice(combined, 500))) or spare):
            self.sweep(spare[:100])
            spare, before = spare[100:], len(self.hits)
            self.sweep(trial for trial in batch if time.monotonic() < deadline)
            self.hits[before:] = [self._shrunk(hits[0]) for hits in group(self.hits[before:])]
        return spare

    def finding(self, hits: list[Hit]) -> Finding | None:
        if any(change.place == ("order",) for change in hits[0].trial.changes):
            return describe(self._gate, hits[0], hits)  # It takes the other cases to show.
        for hit in sorted(hits, key=lambda hit: len(hit.trial.changes))[:3]:
            reruns = [rerun for turn in _LAST_TURNS for rerun in self._run([hit.trial], turn)]
            if splits := ids.lasting([run.splits for run in (hit, *reruns)]):
                return describe(self._gate, hit._replace(splits=splits, rerun=reruns[0]), hits)
        return None

    def _shrunk(self, hit: Hit) -> Hit:
        for _ in range(_SHRINK_STEPS):
            smaller = self._confirmed([run for run in self._run(simpler(hit.trial)) if run.splits])
            if not smaller:
                break
            hit = smaller[0]
        return hit

    def _confirmed(self, runs: list[Hit]) -> list[Hit]:
        """Those whose splits show again at another turn."""
        return [
            run._replace(splits=splits, rerun=rerun)
            for run, rerun in zip(runs, self._run((run.trial for run in runs), turn=1), strict=True)
            if (splits := ids.lasting([run.splits, rerun.splits]))
        ]

    def _run(self, trials: Iterable[Trial], turn: int = 0) -> Iterator[Hit]:
        queued, started = itertools.tee(trials)
        cases = (changed(seed.case, changes)._replace(turn=turn) for seed, changes in queued)
        for (case, observed), trial in zip(self._gate.observe(cases), started, strict=True):
            yield self._hit(trial, case, _as_negotiated(trial, observed))

    def _hit(self, trial: Trial, case: Case, observed: Observed) -> Hit:
        found = oracle.splits(case, sdks_in(self._gate, observed), observed, trial.changes)
        found += list(ids.renewals(found))
        if trial.changes:
            found = [split for split in found if not trial.seed.explains(split)]
        found = [each for each in found if (case.call, evidence(each)) not in self._explained]
        new = {
            id(split)
            for blame, own in blames(case, found).items()
            if not (trial.changes and (trial.seed.has(blame, own) or is_among(blame, self._pinned)))
            for split in own
        }
        return Hit(trial, observed, [each for each in found if id(each) in new])

    def _warn(self, trial: Trial, observed: Observed) -> None:
        for key, fault in shared_faults(trial, observed):
            if key not in self.warnings:
                request = self._gate.masker(fault.seed, observed).text(fault.request)
                self.warnings[key] = fault._replace(request=request)


def _as_negotiated(trial: Trial, observed: Observed) -> Observed:
    """An SDK that does not ask for a coding would get the plain reply, as in the unchanged case."""
    codings = [change.hazard.coding for change in trial.changes if change.hazard.coding]
    return {
        name: observed[name] if all(asks_for(before, *each) for each in codings) else before
        for name, before in trial.seed.observed.items()
    }
