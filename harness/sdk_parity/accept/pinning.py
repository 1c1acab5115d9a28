"""Gives one case an expectation, and pins each SDK's differences from it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..contract.fixtures import reread
from ..gate import Gate
from ..judge.agreement import AGREE, facts
from ..judge.causes import cause_id
from ..judge.exchanges import exchanges_of
from ..judge.freshness import stale_ids
from ..judge.known import amended
from ..judge.modes import mode_differences
from ..judge.verdicts import judge
from ..model.case import Case, Known
from ..model.observation import Observed, Origin
from ..model.pointer import covers
from ..model.schema import Invalid
from ..model.sdk import Sdk
from ..model.values import Matcher, Value, written
from ..model.verdict import CaseResult, Difference
from ..record.draft import draft_expect
from ..record.generalise import Generaliser
from ..record.recorder import credentials_in, with_first_replies
from ..record.sampling import Evidence
from .pins import Pin, read_pins, with_pins

_ROUNDS = 5
"""A pin can take an SDK out of a vote, and so bring another's difference to light."""
_BROKEN = Known({"/error": Matcher("$any", True), "/wire": Matcher("$any", True)}, "")


class NotAccepted(Exception):
    """The case has no outcome that could be accepted. The message says why."""


class Pinner:
    def __init__(self, gate: Gate, case: Case, evidence: Evidence, reference: str | None) -> None:
        self._gate = gate
        self._case = case
        self._evidence = evidence
        self._masker = gate.masker(case, *evidence.all_runs)
        self._names = [sdk.name for sdk in gate.config.sdks]
        first = evidence.runs[0]
        self._broken = [sdk.name for sdk in gate.sdks if (e := first[sdk.name].error) and e.is_breakdown]
        self._sdks: Sequence[Sdk] = sorted(
            gate.sdks, key=lambda sdk: (sdk.name in self._broken, sdk.name != reference)
        )

    def recorded(self) -> dict[str, Any]:
        """The operation, with an expectation if it had none."""
        case, operation = self._case, self._gate.contract.operation(self._case)
        self._require_an_outcome()
        if case.expect is not None:
            return operation
        excused = case._replace(known={**case.known, **dict.fromkeys(self._broken, _BROKEN)})
        expect = draft_expect(excused, self._sdks, self._evidence, self._masker).expect
        if place := next(credentials_in(expect, "", self._masker), None):
            raise NotAccepted(
                f"its expectation would hold, at {place}, a credential that is not in the contract"
            )
        used = max(len(seen.requests) for seen in self._evidence.runs[0].values())
        fitted = with_first_replies(operation, used) if case.finding and used < case.scripted else operation
        return fitted | {"expect": expect}

    def _require_an_outcome(self) -> None:
        for observed in self._evidence.all_runs:
            for name, seen in observed.items():
                if seen.problem and not self._case.leaves_out(seen):
                    raise NotAccepted(self._masker.text(f"it did not run in {name}: {seen.problem.message}"))
        ran = [seen for seen in self._evidence.runs[0].values() if not seen.problem]
        if not ran:
            raise NotAccepted("no SDK has its method")
        if self._case.expect is None and all(
            seen.error
            and (seen.error.is_breakdown or (seen.error.origin != Origin.SDK and not seen.requests))
            for seen in ran
        ):
            raise NotAccepted("every SDK broke down or refused the call, which is no outcome to expect")

    def judged(self, operation: dict[str, Any]) -> list[CaseResult]:
        """How each run fares against the operation."""
        try:
            case = reread(self._case, operation, self._gate.config)
        except Invalid as invalid:
            raise NotAccepted(self._masker.text(f"it cannot be written down: {invalid.cause}")) from None
        return [self._judged(case, observed) for observed in self._evidence.all_runs]

    def _judged(self, case: Case, observed: Observed) -> CaseResult:
        gate, evidence = self._gate, self._evidence
        further = mode_differences(gate.sdks, gate.manners, observed)
        for sdk in gate.sdks if evidence.doubled else ():
            assert evidence.doubled is not None
            if stale := stale_ids(case, sdk, evidence.runs[0][sdk.name], evidence.doubled[sdk.name]):
                further.setdefault(sdk.name, []).extend(stale)
        result = amended(judge(case, gate.sdks, observed), further)
        for name, verdict in result.verdicts.items():
            if verdict.status == "error":
                raise NotAccepted(self._masker.text(f"{name}: {verdict.message}"))
        return result

    def pruned(self) -> dict[str, Any]:
        operation = self._gate.contract.operation(self._case)
        if self._case.expect is None:
            return operation
        self._require_an_outcome()
        pinned, listed = read_pins(operation, self._names)
        for name, verdict in self.judged(operation)[0].verdicts.items():
            for at in verdict.stale:
                pinned[name].pop(at, None)
                listed[name].pop(at, None)
        return with_pins(operation, pinned, listed)

    def pinned(self, reason: str, is_wanted: Callable[[str], bool]) -> dict[str, Any]:
        """The operation, with a pin for each difference whose cause is wanted."""
        operation = self.recorded()
        pinned, listed = read_pins(operation, self._names)
        ran = [name for name, seen in self._evidence.runs[0].items() if not seen.problem]
        reasons = {name: listed[name] | pinned[name] for name in self._names}
        listed |= {name: {} for name in ran}
        for _ in range(_ROUNDS):
            trial = with_pins(operation, pinned, listed)
            results = self.judged(trial)
            if (result := next((each for each in results if not each.ok), None)) is None:
                break
            for name, difference in self._open(result):
                old = next((pin for at, pin in reasons[name].items() if covers(at, difference.at)), None)
                # A place that was only listed has been accepted already.
                is_listed = old is not None and old not in pinned[name].values()
                if not is_listed and not is_wanted(cause_id(result, name, difference)):
                    continue
                value = self._pin(name, difference, results)
                if difference.expected == AGREE and name == self._leader(result, difference.at):
                    operation = self._with_also(operation, difference.at, value)
                    continue
                kept = {at: pin for at, pin in pinned[name].items() if not _overlap(at, difference.at)}
                pinned[name] = kept | {difference.at: Pin(value, old.reason if old and is_listed else reason)}
            for name, verdict in result.verdicts.items():
                pinned[name] = {at: pin for at, pin in pinned[name].items() if at not in verdict.stale}
        return with_pins(operation, pinned, listed)

    def _with_also(self, operation: dict[str, Any], at: str, value: Any) -> dict[str, Any]:
        """Writes the expected side of a fact. Elsewhere, the others' pins leave one SDK to decide."""
        exchanges = exchanges_of(self._case, self._sdks, self._evidence.runs[0])
        if at in ("/error/type", "/error/origin") or at not in facts(exchanges, exchanges):
            return operation
        expect = operation["expect"]
        return operation | {"expect": expect | {"also": expect.get("also", {}) | {at: value}}}

    def _open(self, result: CaseResult) -> Iterator[tuple[str, Difference]]:
        for name, verdict in result.verdicts.items():
            first = {each.at: each for each in reversed(verdict.differences)}
            yield from ((name, each) for each in reversed(first.values()))

    def _leader(self, result: CaseResult, at: str) -> str:
        """Of the SDKs that part at a place with no majority, the one whose value is to be expected."""
        parted = {name for name, each in self._open(result) if each.at == at}
        return next(sdk.name for sdk in self._sdks if sdk.name in parted)

    def _pin(self, name: str, difference: Difference, results: Sequence[CaseResult]) -> Any:
        at = difference.at
        found = (next((d for d in each.verdicts[name].differences if d.at == at), None) for each in results)
        values = [each.actual for each in found if each] or [difference.actual]
        if at == "/error" and isinstance(values[0], dict):
            values = [{key: item for key, item in each.items() if key != "message"} for each in values]
        generaliser = Generaliser(self._masker, len(self._evidence.runs), lambda *_: False)
        return written(_without_agree(generaliser.generalise({name: values}, at=at)))


def _overlap(one: str, other: str) -> bool:
    """A fact such as `/wire/1/verified` needs its own pin, beside that of its request."""
    return one == other or (
        covers(one, other) and one.startswith(("/result", "/error")) and "/$" not in other
    )


def _without_agree(value: Value) -> Value:
    """`$agree` stands for a credential, which is never written. One SDK has nobody to agree with."""
    if isinstance(value, dict):
        return {key: _without_agree(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_agree, value))
    return Matcher("$any", True) if value == AGREE else value
