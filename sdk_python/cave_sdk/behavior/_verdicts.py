"""Judges one reply. What comes out names parts of the model and the description, never a value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._assertions import holds
from ._binding import bind
from ._model import Step
from ._operation import Operation
from ._values import resolve_pointer

# These say that the request never reached the behavior under test, unless a step asks for that very status.
_TURNED_AWAY = {401: "auth_failed", 403: "auth_failed", 407: "auth_failed", 429: "rate_limited"}


class Incomplete(Exception):
    """The sequence cannot go on, and that says nothing of the service's behavior."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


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
        message = f"The reply breaks the description at {violation.location}."
        return FailedCheck(step.id, f"contract_{violation.kind}", violation.location, message), None
    for assertion in step.source.get("assert", ()):
        name, pointer, op = assertion["id"], assertion["pointer"], assertion["op"]
        if not holds(op, resolve_pointer(checked.value, pointer), bind(assertion.get("expected"), variables)):
            message = f"Assertion {name} does not hold: {op} at {pointer or 'the whole body'}."
            return FailedCheck(step.id, "behavior_assertion", name, message), None
    return None, checked.value


def is_reset(operation: Operation, reply: Reply) -> bool:
    """202 only promises a reset."""
    done = reply.status // 100 == 2 and reply.status != 202
    return done and operation.check(reply.status, reply.content_type, reply.body).violation is None


def _check_status(step: Step, status: int) -> FailedCheck | None:
    expected = str(step.source.get("status", "4XX" if step.source.get("negative") else "2XX"))
    if status in _TURNED_AWAY and expected != str(status):
        raise Incomplete(_TURNED_AWAY[status])
    if expected in (str(status), f"{status // 100}XX"):
        return None
    return FailedCheck(step.id, "behavior_status", expected, f"The status was {status}, not {expected}.")
