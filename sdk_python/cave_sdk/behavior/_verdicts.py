"""Judges one reply. What comes out names parts of the model and the description, never a value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._assertions import holds
from ._binding import bind
from ._errors import Incomplete
from ._model import Step
from ._operation import Operation
from ._responses import MAX_BODY_DEPTH, Violation
from ._values import MISSING, resolve_pointer

# These say that the request never reached the behavior under test, unless a step asks for that very status.
_TURNED_AWAY = {401: "auth_failed", 403: "auth_failed", 407: "auth_failed", 429: "rate_limited"}
_VIOLATIONS = {
    "status": "has a status that is not declared at",
    "content_type": "has no content type that is declared at",
    "json": f"is not JSON of at most {MAX_BODY_DEPTH} levels, and so breaks",
    "schema": "breaks the description at",
}


@dataclass(frozen=True)
class Reply:
    status: int
    content_type: str | None
    body: bytes


@dataclass(frozen=True)
class FailedCheck:
    step: str
    kind: str
    location: str
    message: str

    @property
    def fingerprint(self) -> str:
        return f"{self.step}:{self.kind}:{self.location}"


def judge(
    step: Step, operation: Operation, reply: Reply, variables: Mapping[str, Any]
) -> tuple[FailedCheck | None, Any]:
    """The first check that fails, and the reply's value."""
    if failed := _check_status(step, reply.status):
        return failed, None
    checked = operation.check(reply.status, reply.content_type, reply.body)
    if violation := checked.violation:
        message = f"The reply {_explain(violation)}."
        return FailedCheck(step.id, f"contract_{violation.kind}", violation.location, message), None
    for assertion in step.source.get("assert", ()):
        name, pointer, op = assertion["id"], assertion["pointer"], assertion["op"]
        # In a body that was not read everything is missing, so `absent` would hold whatever it says.
        if reply.body and checked.value is MISSING:
            message = f"Assertion {name} cannot hold: the reply's content type is not JSON."
            return FailedCheck(step.id, "behavior_assertion", name, message), None
        if not holds(op, resolve_pointer(checked.value, pointer), bind(assertion.get("expected"), variables)):
            message = f"Assertion {name} does not hold: {op} at {pointer or 'the whole body'}."
            return FailedCheck(step.id, "behavior_assertion", name, message), None
    return None, checked.value


def check_reset(operation: Operation, reply: Reply) -> None:
    """202 only promises a reset."""
    if reply.status // 100 != 2 or reply.status == 202:
        raise Incomplete("reset_failed", f"The reset answered {reply.status}.")
    if violation := operation.check(reply.status, reply.content_type, reply.body).violation:
        raise Incomplete("reset_failed", f"The reply to the reset {_explain(violation)}.")


def _explain(violation: Violation) -> str:
    return f"{_VIOLATIONS[violation.kind]} {violation.location}"


def _check_status(step: Step, status: int) -> FailedCheck | None:
    expected = str(step.source.get("status", "4XX" if step.source.get("negative") else "2XX"))
    if status in _TURNED_AWAY and expected != str(status):
        raise Incomplete(_TURNED_AWAY[status])
    if expected in (str(status), f"{status // 100}XX"):
        return None
    return FailedCheck(step.id, "behavior_status", expected, f"The status was {status}, not {expected}.")
