"""Runs cases until it knows what varies, drafts their expectations, and writes those that hold."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ..contract.document import Document, Span
from ..contract.editor import Editor
from ..contract.fixtures import read_case
from ..gate import Gate
from ..judge.compare import equal
from ..judge.secrets import Masker
from ..judge.verdicts import judge
from ..judge.wire import REPLY_MISFITS
from ..model import jsontext
from ..model.case import Case
from ..model.observation import Raised
from ..model.pointer import child, covers
from ..model.schema import Invalid, validate
from ..model.values import ABSENT, marker
from ..model.verdict import CaseResult, Difference
from .draft import Draft, draft_expect, with_error_type
from .errors import objection, unchecked
from .ignoring import headers_to_ignore
from .samples import Evidence, Runs
from .sampling import Sampler
from .update import changes, patched

_BATCH = 500
_FINDING = re.compile(r".*_fuzz_\d+", re.DOTALL)
"""`parity fuzz --save` names an operation so. It cannot know how the SDKs will be fixed."""


class Recording(NamedTuple):
    case: Case
    status: Literal["recorded", "updated", "unchanged", "refused"]
    changes: tuple[Difference, ...] = ()
    """For an update, or a count of replies: `expected` is the old value, and `actual` the new."""
    reason: str = ""
    """For a refusal: why. Otherwise what the expectation leaves unchecked, if that differs."""
    judged: CaseResult | None = None
    """For a refusal: how the SDKs fare against the draft."""
    unlike: tuple[str, ...] = ()
    """For a refusal: the varying places where the SDKs mean different things."""


class RecordResult(NamedTuple):
    cases: list[Recording]
    ignore_headers: dict[str, list[str]]
    """For each file: the whole list that would settle the cases which differ only in headers."""

    @property
    def ok(self) -> bool:
        return all(each.status != "refused" for each in self.cases)


def record(gate: Gate, cases: Sequence[Case], *, update: bool = False) -> RecordResult:
    gate.require_two_sdks("`parity record`")
    wanted = [case for case in cases if update or case.expect is None]
    recorder = _Recorder(gate)
    recordings = [
        recording
        for start in range(0, len(wanted), _BATCH)
        for recording in recorder.batch(wanted[start : start + _BATCH])
    ]
    recorder.save()
    return RecordResult(
        recordings, headers_to_ignore((each.judged, each.unlike) for each in recordings if each.judged)
    )


class _Recorder:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._documents = dict(gate.contract.documents)
        self._editors: dict[str, Editor] = {}

    def batch(self, cases: Sequence[Case]) -> Iterator[Recording]:
        sampler = Sampler(self._gate, cases)
        open_cases = [
            case for case in sampler.sound(cases) if not self._holds(case, sampler.evidence(case).runs)
        ]
        sampler.probe(open_cases)
        sampler.settle(open_cases, lambda case: self._draft(case, sampler.evidence(case)).in_doubt)
        late = {each.case: each.sdk for each in self._gate.pool.late_requests()}
        for case in cases:
            if case.name in late:
                yield Recording(
                    case, "refused", reason=f"{late[case.name]} sent a request after the call was over"
                )
            else:
                yield self._decide(case, sampler.evidence(case))

    def _holds(self, case: Case, runs: Runs) -> bool:
        return case.expect is not None and self._failure(case, runs) is None

    def _draft(self, case: Case, evidence: Evidence, masker: Masker | None = None) -> Draft:
        gate = self._gate
        trusted = [sdk for sdk in gate.sdks if sdk.name not in case.known] or gate.sdks
        return draft_expect(case, trusted, evidence, masker or gate.masker(case, *evidence.runs))

    def _failure(self, case: Case, runs: Runs) -> CaseResult | None:
        """The first run that fails the case, as it may be shown."""
        for observed in runs:
            result = judge(case, self._gate.sdks, observed)
            if not result.ok:
                return self._gate.shown(result, observed)
        return None

    def _decide(self, case: Case, evidence: Evidence) -> Recording:
        gate, runs = self._gate, evidence.runs
        for observed in runs:
            if any(seen.problem for seen in observed.values()):
                judged = gate.shown(judge(case._replace(expect=None), gate.sdks, observed), observed)
                verdicts = {name: judged.verdicts[name] for name, seen in observed.items() if seen.problem}
                return Recording(case, "refused", reason="it did not run", judged=CaseResult(case, verdicts))
        if self._holds(case, runs):
            return Recording(case, "unchanged")
        masker = gate.masker(case, *runs)
        is_finding = case.expect is None and _FINDING.fullmatch(case.name) is not None
        for name, seen in runs[0].items():
            # A finding comes from a call that works, so only a signature can say that it is wrong.
            suspect = seen.error and (seen.error.refused if is_finding else not seen.error.own)
            if seen.error and suspect and not seen.requests and name not in case.known:
                error = masker.text(f"{seen.error.types[0]}: {seen.error.message}")
                reason = f"{name} raised a foreign error before any request. Is the call right?\n{error}"
                return Recording(case, "refused", reason=reason)
        operation = gate.contract.operation(case)
        used = max(len(seen.requests) for observed in runs for seen in observed.values())
        dropped = is_finding and used < case.scripted
        fitted = _with_first_replies(operation, used) if dropped else operation
        expect, unlike, _ = self._draft(case, evidence, masker)
        errors = _errors(case, runs)
        if is_finding and used > 1 and all(seen.waits_ms is not None for seen in runs[0].values()):
            expect.setdefault("waits_ms", [0] * (used - 1))  # Not to wait may be the very fix.
        if case.expect is not None:
            failing = [
                d.at
                for observed in runs
                for v in judge(case, gate.sdks, observed).verdicts.values()
                for d in v.differences
            ]
            expect = patched(operation["expect"], expect, failing)
            errors = errors if any(covers("/error", at) for at in failing) else {}
        used_to_return = case.expect is not None and case.expect.error is ABSENT
        if errors and (why := objection(errors, used_to_return=used_to_return)):
            return Recording(case, "refused", reason=masker.text(why))
        try:
            drafted = self._reread(case, fitted | {"expect": expect})
        except Invalid as invalid:
            return Recording(
                case, "refused", reason=masker.text(f"what it did cannot be written down: {invalid.cause}")
            )
        if failure := self._failure(drafted, runs):
            reason = masker.text(_why(failure, unlike))
            return Recording(case, "refused", reason=reason, judged=failure, unlike=tuple(unlike))
        if place := next(_credentials(expect, "", masker), None):
            reason = f"its expectation would hold, at {place}, a credential that is not in the contract"
            return Recording(case, "refused", reason=masker.text(reason))
        self._write(case, operation, fitted | {"expect": expect})
        notes = masker.text("\n".join(unchecked(errors, list(expect.get("error", ()))))) if errors else ""
        if case.expect is None:
            counts = (Difference("/replies", case.scripted, used),) if dropped else ()
            return Recording(case, "recorded", counts, notes)
        return Recording(case, "updated", tuple(map(masker.difference, changes(case, drafted))), notes)

    def _reread(self, case: Case, operation: dict[str, Any]) -> Case:
        """The case as the next run will load it."""
        operation = jsontext.loads(jsontext.dumps(operation))
        validate(operation, "contract", "operation")
        names = [sdk.name for sdk in self._gate.config.sdks]
        reread = read_case(operation, case.scope, case.position, case.config, names)
        return case._replace(expect=reread.expect, replies=reread.replies)

    def _write(self, case: Case, old: dict[str, Any], new: dict[str, Any]) -> None:
        document = self._documents[case.scope.file]
        if isinstance(document.value.get("operations"), list):
            span, value = document.operations[case.position], document.value["operations"][case.position]
        else:
            document, span, value = self._through_includes(document, document.span([]), document.value)
            for key in ("operations", case.position):
                span = next(member for member in document.members(span.value) if member.key == key)
                document, span, value = self._through_includes(document, span, value[key])
        document, span, _ = self._through_includes(document, span, value)
        if document.name not in self._editors:
            self._editors[document.name] = Editor(document)
        self._editors[document.name].change(span, old, new)

    def _through_includes(self, document: Document, span: Span, value: Any) -> tuple[Document, Span, Any]:
        while isinstance(value, dict) and marker(value) == "$include":
            included = Document(document.path.parent / value["$include"])
            document = self._documents.setdefault(included.name, included)
            value = document.value
            span = document.span([])._replace(end=len(document.text.rstrip()))
        return document, span, value

    def save(self) -> None:
        for editor in self._editors.values():
            editor.save()


def _with_first_replies(operation: dict[str, Any], count: int) -> dict[str, Any]:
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


def _errors(case: Case, runs: Runs) -> dict[str, Raised]:
    """The error of each SDK whose word counts, if all of them raised one."""
    names = with_error_type(case, list(runs[0]))
    errors = {name: error for name in names if (error := runs[0][name].error)}
    return errors if len(errors) == len(names) else {}


def _credentials(value: Any, at: str, masker: Masker) -> Iterator[str]:
    """The places at which a written expectation holds a secret."""
    if isinstance(value, dict) and marker(value) in ("$type", "$same"):
        return
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from (
                [at] if masker.key(str(key)) != str(key) else _credentials(item, child(at, key), masker)
            )
    elif not equal(value, masker.value(value) if at.endswith("$regex") else masker.at(at, value)):
        yield at


def _why(failure: CaseResult, unlike: Mapping[str, str]) -> str:
    differences = [each for verdict in failure.verdicts.values() for each in verdict.differences]
    if (
        differences
        and all(each.note in REPLY_MISFITS for each in differences)
        and not any(v.ok for v in failure.verdicts.values())
    ):
        return "its replies do not fit the requests"
    if not differences:
        return 'its "known" no longer holds'
    places = {each.at for each in differences}
    return "\n".join(
        ["the SDKs do not agree", *(f"{at}: {how}" for at, how in unlike.items() if at in places)]
    )
