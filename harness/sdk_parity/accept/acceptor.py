"""Accepts today's drift in each job, and writes it to the contract and to `parity.toml`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..contract.files import shown
from ..contract.rewriter import Rewriter
from ..contract.settings import Key, as_line, change_settings
from ..gate import Gate
from ..judge.causes import cause_id, causes_of
from ..judge.modes import count_manners
from ..model import jsontext
from ..model.case import Case
from ..model.cause import Cause
from ..model.errors import SetupError
from ..model.verdict import CaseResult
from ..record.ignoring import about_the_machine
from ..record.sampling import Evidence, Sampler
from .idioms import conventions_for, header_to_ignore
from .pinning import NotAccepted, Pinner

JOBS = ("check", "surface", "fuzz")
REASON = "Accepted as it stood."
_SWEEPS = 4
"""A cause that is accepted may have stood in front of another."""


class Wishes(NamedTuple):
    causes: Sequence[str] = ()
    reason: str = REASON
    reference: str | None = None
    prune: bool = False


@dataclass
class Acceptance:
    accepted: list[Cause] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """The conventions and ignored headers that were written, each with its file."""
    recorded: int = 0
    removed: list[str] = field(default_factory=list)
    """What no longer applied."""
    refused: list[tuple[str, str]] = field(default_factory=list)
    """What is still red, and why."""

    @property
    def ok(self) -> bool:
        return not self.refused


def accept(gate: Gate, files: Sequence[Path], jobs: Sequence[str], wishes: Wishes) -> Acceptance:
    gate.require_two_sdks("`parity accept`")
    if wishes.reference is not None:
        gate.config.select([wishes.reference])
    acceptor = _Acceptor(gate, files, wishes)
    # A gap in the methods excuses cases, and a pinned error lets `surface` see a case through.
    if "surface" in jobs and "check" in jobs:
        acceptor.surface(final=False)
    for job in JOBS:
        if job in jobs:
            getattr(acceptor, job)()
    if unknown := set(wishes.causes) - acceptor.seen:
        raise SetupError(
            f'there is no cause "{min(unknown)}" to accept. The reports list those that there are.'
        )
    return acceptor.result


class _Acceptor:
    def __init__(self, gate: Gate, files: Sequence[Path], wishes: Wishes) -> None:
        self._gate = gate
        self._files = files
        self._wishes = wishes
        self.result = Acceptance()
        self.seen: set[str] = set()

    def _is_wanted(self, cause: str) -> bool:
        self.seen.add(cause)
        return not self._wishes.prune and (not self._wishes.causes or cause in self._wishes.causes)

    def _change_settings(self, changes: dict[Key, str | bool | None]) -> None:
        change_settings(self._gate.config.path, changes)
        self._gate = self._gate.reloaded(self._files)

    def check(self) -> None:
        gate, wishes = self._gate, self._wishes
        recorded = [case for case in gate.contract.cases if case.expect is not None]
        green = {each.case.name for each in gate.with_exits(lambda: gate.verdicts(recorded)) if each.ok}
        # A new convention may leave a green case's pin with nothing to do.
        cases = [case for case in gate.contract.cases if case.name not in green or case.known]
        evidence = gate.with_exits(lambda: self._evidence(cases))
        names = [case.name for case in cases] if wishes.prune else self._write_idioms(cases, evidence)
        rewriter = Rewriter(self._gate.contract)
        before: list[CaseResult] = []
        for case in self._gate.contract.cases:
            if case.name in names:
                try:
                    before += self._pin(case, evidence[case.name], rewriter)
                except NotAccepted as cause:
                    self._refuse(f"{case.name}  {case.scope.file}:{case.line}", str(cause))
        rewriter.save()
        self.result.accepted += [each for each in causes_of(before) if self._is_wanted(each.id)]
        self._gate = self._gate.reloaded(self._files)

    def _refuse(self, what: str, why: str) -> None:
        if not self._wishes.prune:
            self.result.refused.append((what, why))

    def _evidence(self, cases: Sequence[Case]) -> dict[str, Evidence]:
        sampler = Sampler(self._gate, cases)
        for case in (case for case in cases if case.expect is None):
            count_manners(self._gate.sdks, self._gate.manners, sampler.evidence[case.name].runs[0])
        sampler.look_closer(cases)
        return sampler.evidence

    def _pinner(self, case: Case, evidence: Evidence) -> Pinner:
        return Pinner(self._gate, case, evidence, self._wishes.reference)

    def _write_idioms(self, cases: Sequence[Case], evidence: dict[str, Evidence]) -> list[str]:
        """Gives the names of the cases to go on with: with `--cause`, those that have it."""
        conventions: dict[Key, str | bool] = {}
        headers: dict[str, set[str]] = {}
        names = [case.name for case in cases if not self._wishes.causes]
        for case in cases:
            pinner, is_draft = self._pinner(case, evidence[case.name]), case.expect is None
            try:
                result = pinner.judged(pinner.recorded())[0]
            except NotAccepted:
                continue
            for sdk, verdict in result.verdicts.items():
                for each in verdict.differences:
                    is_known = sdk in case.known and each.at in case.known[sdk].at
                    if not self._is_wanted(cause_id(result, sdk, each)):
                        continue
                    names.append(case.name)
                    if is_known:
                        continue
                    conventions |= conventions_for(result, sdk, each, evidence[case.name].runs[0], is_draft)
                    if header := header_to_ignore(each, is_draft):
                        headers.setdefault(case.scope.file, set()).update(
                            [header, *about_the_machine(result.case)]
                        )
        self._ignore(headers)
        place = shown(self._gate.config.path)
        self.result.lines += [f"{place}: {as_line(key, value)}" for key, value in conventions.items()]
        self._change_settings(dict(conventions))
        return names

    def _ignore(self, headers: dict[str, set[str]]) -> None:
        rewriter = Rewriter(self._gate.contract)
        for file, names in rewriter.ignore_headers(headers).items():
            self.result.lines.append(f'{file}: "ignore_headers" gains {jsontext.dumps(names, spaced=True)}')
        rewriter.save()

    def _pin(self, case: Case, evidence: Evidence, rewriter: Rewriter) -> list[CaseResult]:
        """Gives the case's result before its new pins."""
        pinner, old = self._pinner(case, evidence), self._gate.contract.operation(case)
        if self._wishes.prune and case.expect is None:
            return []
        before = pinner.judged(pinner.recorded())[0]
        new = pinner.pruned() if self._wishes.prune else pinner.pinned(self._wishes.reason, self._is_wanted)
        if not self._wishes.causes and not self._wishes.prune and not all(e.ok for e in pinner.judged(new)):
            raise NotAccepted("what the SDKs do in it changes from run to run")
        if new != old:
            rewriter.change(case, new)
        self.result.recorded += case.expect is None
        for name, verdict in before.verdicts.items():
            self.result.removed += [f'"known" of {case.name}: {name} at {at}' for at in verdict.stale]
        verdicts = {name: each._replace(message="", stale=()) for name, each in before.verdicts.items()}
        drifting = {name: each for name, each in verdicts.items() if each.differences}
        return [self._gate.shown(before._replace(verdicts=verdicts), evidence.runs[0])] if drifting else []

    def surface(self, *, final: bool = True) -> None:
        from ..surface.survey import survey

        found = survey(self._gate)
        changes: dict[Key, str | bool | None] = {}
        for cause in found.causes:
            entries = [each for each in found.entries(cause) if final or each[0] == "uneven"]
            if entries and self._is_wanted(cause.id):
                changes |= {("surface", kind, glob): self._wishes.reason for kind, glob in entries}
                self.result.accepted.append(cause)
        for excuse in found.stale if final else ():
            changes["surface", excuse.kind, excuse.glob] = None
            self.result.removed.append(f'"{excuse.glob}" in [surface.{excuse.kind}]')
        self._change_settings(changes)
        for each in found.broken if final else ():
            self._refuse(f"surface of {each.case.name}", f"{each.sdk}: {each.message}")

    def fuzz(self) -> None:
        from ..fuzz.fuzzer import fuzz

        for _ in range(_SWEEPS):
            found = fuzz(self._gate, self._gate.contract.cases)
            broken = {each.cause for each in found.findings if each.is_trouble}
            causes = [each for each in found.causes if self._is_wanted(each.id) and each.id not in broken]
            changes: dict[Key, str | bool | None] = {("fuzz", "accepted", key): None for key in found.stale}
            changes |= {("fuzz", "accepted", each.id): self._wishes.reason for each in causes}
            self._change_settings(changes)
            self.result.accepted += causes
            self.result.removed += [f'"{key}" in [fuzz.accepted]' for key in found.stale]
            if not causes:
                break
        for cause in (each for each in found.causes if each.id in broken):
            self._refuse(f"fuzz [{cause.id}]", cause.summary)
