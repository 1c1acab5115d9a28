"""Drafts the expectations of cases, judges the SDKs by them, and writes those that hold."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..contract.fixtures import load_contract, reread
from ..contract.rewriter import Rewriter
from ..gate import Gate
from ..judge.causes import accepted_of, causes_of, make_id
from ..judge.compare import equal
from ..judge.errors import in_words
from ..judge.known import amended
from ..judge.modes import count_manners, mode_differences
from ..judge.secrets import Masker
from ..judge.verdicts import judge
from ..judge.wire import REPLY_MISFITS
from ..model.case import Case
from ..model.cause import Cause, Drift
from ..model.observation import Origin
from ..model.pointer import child, split
from ..model.schema import Invalid
from ..model.values import marker
from ..model.verdict import CaseResult, Difference
from .draft import draft_expect, is_excused
from .ignoring import headers_to_ignore
from .sampling import Evidence, Sampler, has_run
from .update import changes, patched

_BATCH = 500


class Recording(NamedTuple):
    case: Case
    status: Literal["recorded", "updated", "unchanged", "refused"]
    changes: tuple[Difference, ...] = ()
    """For an update, or a count of replies: `expected` is the old value, and `actual` the new."""
    reason: str = ""
    """For a refusal: why."""
    judged: CaseResult | None = None
    """For a refusal: how the SDKs fare against the draft."""
    operation: dict[str, Any] | None = None
    """The case as it is to be written."""
    unlike: tuple[tuple[str, str], ...] = ()
    """For a refusal: each place that changes in one SDK as it does not in another, and how."""


class RecordResult(NamedTuple):
    cases: list[Recording]
    ignore_headers: dict[str, list[str]]
    """For each file: the whole list that would settle the cases which differ only in headers."""
    partial: str = ""
    """How the run was partial, in words."""
    selected: tuple[str, ...] = ()
    """The ids of the causes that were asked for. Only their cases are here."""
    red_elsewhere: bool = False
    """A case that those causes leave out was refused."""

    @property
    def ok(self) -> bool:
        return not self.red_elsewhere and all(each.status != "refused" for each in self.cases)

    @property
    def causes(self) -> list[Cause]:
        """Why cases were refused."""
        refusals = [each for each in self.cases if each.status == "refused"]
        found = [*causes_of(each.judged for each in refusals if each.judged), *_by_reason(refusals)]
        return [cause for cause in found if not self.selected or cause.id in self.selected]

    @property
    def accepted(self) -> list[Cause]:
        found = accepted_of(each.judged for each in self.cases if each.judged)
        return [cause for cause in found if not self.selected or cause.id in self.selected]


def _by_reason(refusals: Sequence[Recording]) -> Iterator[Cause]:
    """The causes that no verdict shows. They name no SDK as at fault."""
    groups: dict[str, dict[str, Case]] = {}
    for each in refusals:
        for reason in _unjudged_reasons(each):
            groups.setdefault(reason, {})[each.case.name] = each.case
    for reason, cases in groups.items():
        drifts = tuple(Drift(case, "", None) for case in cases.values())
        yield Cause(make_id("refused", reason), reason, (), tuple(cases), drifts)


def _unjudged_reasons(refusal: Recording) -> list[str]:
    if not refusal.judged and not refusal.unlike:
        return [refusal.reason.partition("\n")[0]]
    verdicts = refusal.judged.verdicts.values() if refusal.judged else ()
    differing = {each.at for verdict in verdicts for each in verdict.differences}
    return [f"{split(at)[-1]}: {how}" for at, how in refusal.unlike if at not in differing]


class _Refusal(Exception):
    def __init__(
        self, reason: str, judged: CaseResult | None = None, unlike: Mapping[str, str] | None = None
    ) -> None:
        self.reason, self.judged, self.unlike = reason, judged, unlike or {}


def draft(gate: Gate, cases: Sequence[Case], *, update: bool = False) -> RecordResult:
    """What there is to write. No file is touched."""
    gate.require_two_sdks("`parity record`")
    wanted = [case for case in cases if update or case.expect is None]
    batches = [wanted[start : start + _BATCH] for start in range(0, len(wanted), _BATCH)]
    recordings = gate.with_exits(lambda: [each for batch in batches for each in _recordings(gate, batch)])
    return RecordResult(recordings, headers_to_ignore(each.judged for each in recordings if each.judged))


def write(gate: Gate, result: RecordResult, fixtures: Sequence[Path]) -> RecordResult:
    """Writes the drafts, and gives the result with each case on the line that it has now."""
    rewriter = Rewriter(gate.contract)
    changed = [(each.case, each.operation) for each in result.cases if each.operation is not None]
    if not changed:
        return result
    for case, operation in changed:
        rewriter.change(case, operation)
    rewriter.save()
    scopes = {case.scope.file: case.scope for case in load_contract(gate.config, fixtures).cases}

    def moved(recording: Recording) -> Recording:
        case, judged = recording.case, recording.judged
        scope = scopes.get(case.scope.file, case.scope)
        if judged is not None:
            judged = judged._replace(case=judged.case._replace(scope=scope))
        return recording._replace(case=case._replace(scope=scope), judged=judged)

    return result._replace(cases=list(map(moved, result.cases)))


def _recordings(gate: Gate, cases: Sequence[Case]) -> Iterator[Recording]:
    sampler = Sampler(gate, cases)
    for evidence in sampler.evidence.values():
        count_manners(gate.sdks, gate.manners, evidence.runs[0])
    recorders = [_Recorder(gate, case, sampler.evidence[case.name]) for case in cases]
    open_cases = {each.case.name: each.case for each in recorders if not each.holds()}
    sampler.look_closer(list(open_cases.values()))
    for each in recorders:
        yield each.recording() if each.case.name in open_cases else Recording(each.case, "unchanged")


class _Recorder:
    """Decides on one case."""

    def __init__(self, gate: Gate, case: Case, evidence: Evidence) -> None:
        # Listed places are for `parity accept` to pin. Until then they excuse an SDK from what is recorded.
        self._lenient = {name: known._replace(pinned=True) for name, known in case.known.items()}
        self._gate = gate
        self._evidence = evidence
        self.case = case

    def holds(self) -> bool:
        return self.case.expect is not None and not list(self._failures(self.case))

    def recording(self) -> Recording:
        masker = self._gate.masker(self.case, *self._evidence.all_runs)
        try:
            self._require_an_outcome()
            return self._drafted(masker)
        except _Refusal as no:
            unlike = tuple((masker.text(at), masker.text(how)) for at, how in no.unlike.items())
            return Recording(self.case, "refused", (), masker.text(no.reason), no.judged, unlike=unlike)

    def _failures(self, case: Case) -> Iterator[CaseResult]:
        """The runs that fail the case, as they may be shown."""
        gate = self._gate
        for observed in self._evidence.all_runs:
            result = judge(case._replace(known=self._lenient), gate.sdks, observed)
            result = amended(result, mode_differences(gate.sdks, gate.manners, observed))
            if not result.ok:
                yield gate.shown(result, observed)

    def _require_an_outcome(self) -> None:
        gate, case = self._gate, self.case
        for observed in self._evidence.all_runs:
            if not has_run(case, observed):
                judged = gate.shown(judge(case._replace(expect=None), gate.sdks, observed), observed)
                verdicts = {name: judged.verdicts[name] for name, seen in observed.items() if seen.problem}
                raise _Refusal("it did not run", CaseResult(case, verdicts))
        for name, seen in self._evidence.runs[0].items():
            # A finding comes from a call that works, so its arguments are not in doubt.
            is_foreign = seen.error and seen.error.origin != Origin.SDK and not case.finding
            if seen.error and is_foreign and not seen.requests and not is_excused(case, name, "/error"):
                cause = f"{name} raised a foreign error before any request. Is the call right?"
                raise _Refusal(f"{cause}\n{in_words(seen.error)}")

    def _drafted(self, masker: Masker) -> Recording:
        gate, case = self._gate, self.case
        operation = gate.contract.operation(case)
        used = max(len(seen.requests) for observed in self._evidence.runs for seen in observed.values())
        dropped = case.finding and case.expect is None and used < case.scripted
        expect, unlike = draft_expect(case, gate.sdks, self._evidence, masker)
        if case.expect is not None:
            verdicts = (each for result in self._failures(case) for each in result.verdicts.values())
            expect = patched(operation["expect"], expect, [d.at for v in verdicts for d in v.differences])
        operation = (with_first_replies(operation, used) if dropped else operation) | {"expect": expect}
        drafted = self._reread(operation)
        if (failure := next(self._failures(drafted), None)) or unlike:
            raise _Refusal(_why(failure, unlike), failure, unlike)
        if place := next(credentials_in(expect, "", masker), None):
            raise _Refusal(
                f"its expectation would hold, at {place}, a credential that is not in the contract"
            )
        if case.expect is None:
            counts = (Difference("/replies", case.scripted, used),) if dropped else ()
            return Recording(case, "recorded", counts, operation=operation)
        return Recording(
            case, "updated", tuple(map(masker.difference, changes(case, drafted))), operation=operation
        )

    def _reread(self, operation: dict[str, Any]) -> Case:
        try:
            return reread(self.case, operation, self._gate.config)
        except Invalid as invalid:
            raise _Refusal(f"what it did cannot be written down: {invalid.cause}") from None


def with_first_replies(operation: dict[str, Any], count: int) -> dict[str, Any]:
    """The operation with the replies to that many requests, which are fewer than it has."""
    replies = []
    for reply in operation.get("replies", ()):
        if count > 0:
            repeat = reply.get("repeat", 1)
            replies.append(reply if repeat <= count else reply | {"repeat": count})
            count -= repeat
    if replies:
        return operation | {"replies": replies}
    return {key: value for key, value in operation.items() if key not in ("replies", "response", "transport")}


def credentials_in(value: Any, at: str, masker: Masker) -> Iterator[str]:
    """The places at which a written expectation holds a secret."""
    if isinstance(value, dict) and marker(value) in ("$type", "$same"):
        return
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from (
                [at] if masker.key(str(key)) != str(key) else credentials_in(item, child(at, key), masker)
            )
    elif not equal(value, masker.value(value) if at.endswith("$regex") else masker.at(at, value)):
        yield at


def _why(failure: CaseResult | None, unlike: Mapping[str, str]) -> str:
    verdicts = list(failure.verdicts.values()) if failure else []
    differences = [each for verdict in verdicts for each in verdict.differences]
    if any(verdict.status == "error" for verdict in verdicts):
        return "it did not run"
    if (
        differences
        and all(each.note in REPLY_MISFITS for each in differences)
        and not any(v.ok for v in verdicts)
    ):
        return "its replies do not fit the requests"
    if failure and not differences:
        return 'its "known" no longer holds'
    if verdicts and all(any(each.at == "/error" for each in v.differences) for v in verdicts):
        return "every SDK broke down, which is no outcome to expect"
    return "\n".join(["the SDKs do not agree", *(f"{at}: {how}" for at, how in unlike.items())])
