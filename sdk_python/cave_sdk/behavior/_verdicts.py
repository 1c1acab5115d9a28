"""Judges one reply. A failed check names parts of the model and the description, never a value."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ._assertions import holds_for, select
from ._binding import bind
from ._captures import Headers
from ._errors import Incomplete
from ._media_types import is_json
from ._model import Step
from ._operation import Operation
from ._responses import MAX_BODY_DEPTH, Checked, Violation
from ._values import MISSING, resolve_pointer

# These say that the request never reached the behavior under test, unless a step asks for that very status.
_TURNED_AWAY = {401: "auth_failed", 403: "auth_failed", 407: "auth_failed", 429: "rate_limited"}
_VIOLATIONS = {
    "status": "has a status that is not declared at",
    "content_type": "has no content type that is declared at",
    "json": f"is not JSON of at most {MAX_BODY_DEPTH} levels, and so breaks",
    "schema": "breaks the description at",
}
WAIVABLE = tuple(f"contract_{kind}" for kind in _VIOLATIONS)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Headers
    body: bytes

    @property
    def content_type(self) -> str | None:
        return next(iter(self.headers.get("content-type", ())), None)


@dataclass(frozen=True)
class FailedCheck:
    step: str
    kind: str
    location: str
    message: str

    @property
    def fingerprint(self) -> str:
        return f"{self.step}:{self.kind}:{self.location}"


@dataclass(frozen=True)
class Evidence:
    """The data behind a failed check. Only an explanation shows it."""

    expected: Any
    actual: Any
    pointer: str | None = None
    op: str | None = None


@dataclass(frozen=True)
class Verdict:
    value: Any = MISSING
    failed: FailedCheck | None = None
    evidence: Evidence | None = None
    notes: list[FailedCheck] = field(default_factory=list)
    """The checks that failed and are waived."""


def judge(
    step: Step, operation: Operation, reply: Reply, variables: Mapping[str, Any], waived: Collection[str]
) -> Verdict:
    """The first check that fails, and the reply's value."""
    if failed := _check_status(step, reply.status):
        expected = step.source.get("status", step.statuses[0])
        return Verdict(failed=failed, evidence=Evidence(expected, reply.status))
    checked = operation.check(reply.status, reply.content_type, reply.body)
    notes = []
    # A step that names a status knows better than a description that leaves it out.
    if (violation := checked.violation) and not (
        violation.kind == "status" and str(reply.status) in step.statuses
    ):
        failed = _contract_check(step.id, violation, checked)
        if failed.kind not in waived:
            return Verdict(checked.value, failed, _contract_evidence(violation, checked, reply))
        notes.append(failed)
    for assertion in step.source.get("assert", ()):
        if found := _check_assertion(step, assertion, reply, checked.value, variables):
            return Verdict(checked.value, *found, notes)
    return Verdict(checked.value, notes=notes)


def check_reset(operation: Operation, reply: Reply, waived: Collection[str]) -> list[FailedCheck]:
    """Its waived checks. 202 only promises a reset."""
    if reply.status // 100 != 2 or reply.status == 202:
        raise Incomplete("reset_failed", f"The reset answered {reply.status}.")
    checked = operation.check(reply.status, reply.content_type, reply.body)
    if checked.violation is None:
        return []
    failed = _contract_check("reset", checked.violation, checked)
    if failed.kind not in waived:
        raise Incomplete("reset_failed", f"The reply to the reset {_wording(checked.violation, checked)}.")
    return [failed]


def _wording(violation: Violation, checked: Checked) -> str:
    where = checked.fault.sentence() if checked.fault else ""
    return f"{_VIOLATIONS[violation.kind]} {violation.location}{where}"


def _contract_check(step: str, violation: Violation, checked: Checked) -> FailedCheck:
    message = f"The reply {_wording(violation, checked)}."
    return FailedCheck(step, f"contract_{violation.kind}", violation.location, message)


def _contract_evidence(violation: Violation, checked: Checked, reply: Reply) -> Evidence:
    if fault := checked.fault:
        return Evidence(fault.rule, resolve_pointer(checked.value, fault.pointer), fault.pointer)
    if violation.kind == "json":
        return Evidence("JSON", reply.body.decode(errors="replace"))
    return Evidence(
        list(checked.declared), reply.status if violation.kind == "status" else reply.content_type
    )


def _check_assertion(
    step: Step, assertion: dict[str, Any], reply: Reply, value: Any, variables: Mapping[str, Any]
) -> tuple[FailedCheck, Evidence] | None:
    name, pointer, op = assertion["id"], assertion["pointer"], assertion["op"]
    expected = bind(assertion.get("expected", MISSING), variables)
    selection = select(value, pointer)
    # In a body that was not read everything is missing, so `absent` would hold whatever it says.
    if reply.body and value is MISSING:
        cause = (
            "the reply is not JSON"
            if is_json(reply.content_type or "")
            else "the reply's content type is not JSON"
        )
        message = f"Assertion {name} cannot hold: {cause}."
    elif holds_for(op, selection, expected):
        return None
    else:
        message = f"Assertion {name} does not hold: {op} at {pointer or 'the whole body'}."
    found = [each for each in selection.values if each is not MISSING]
    actual = found if selection.is_many else selection.values[0]
    return FailedCheck(step.id, "behavior_assertion", name, message), Evidence(expected, actual, pointer, op)


def _check_status(step: Step, status: int) -> FailedCheck | None:
    if status in _TURNED_AWAY and str(status) not in step.statuses:
        raise Incomplete(_TURNED_AWAY[status])
    if str(status) in step.statuses or f"{status // 100}XX" in step.statuses:
        return None
    message = f"The status was {status}, not {' or '.join(step.statuses)}."
    return FailedCheck(step.id, "behavior_status", ",".join(step.statuses), message)
