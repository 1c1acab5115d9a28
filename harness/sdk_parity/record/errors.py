"""Drafts the `error` of an expectation."""

import re
from collections.abc import Container, Mapping, Sequence

from ..judge.agreement import facts
from ..judge.errors import error_field
from ..judge.exchanges import Exchange
from ..judge.fields import within
from ..model.dump import Response, plain
from ..model.observation import Origin, Raised
from ..model.pointer import split
from ..model.values import ABSENT, Value
from .patterns import escape
from .spelling import OneOf

_GENERIC = frozenset({"Error", "Exception", "BaseException", "Object", "StandardError"})
_FAULT = re.compile(
    r"(?i)notfound|auth|forbidden|permission|conflict|ratelimit|toomany|timed?out|connection|badrequest"
)
_SHORTEST_QUOTE = 6


def draft_errors(
    exchanges: Sequence[Exchange], old: Mapping[str, Value], excused: Container[str]
) -> dict[str, Value]:
    """For each SDK that raised: the class and the fields that they share. The `excused` have no say."""
    raised = [each for each in exchanges if each.error]
    if not raised:
        return {}
    typed = [each for each in raised if each.sdk.name not in excused] or raised
    found = {at: values for at, values in facts(typed, ()).items() if at.startswith("/error/")}
    errors: dict[str, dict[str, Value]] = {each.sdk.name: {} for each in raised}
    bodies = raised[0].reader.replies.bodies
    for at, values in found.items():
        # The whole reply, kept in the error, would only say the case twice. It still has to agree.
        is_telling = any(value not in (None, ABSENT, *bodies) for value in values.values())
        if is_telling and at not in ("/error/type", "/error/origin") and len(values) == len(typed):
            for name, value in values.items():
                errors[name][split(at)[1]] = value
    for each in raised:
        assert each.error is not None
        for name in old.keys() - {"type"}:
            errors[each.sdk.name][name] = each.reader.read(error_field(each.error, name), old[name], "").value
    classes = [each.error for each in typed if each.error]
    is_agreed = not found.keys() & {"/error/type", "/error/origin"} and not _name_other_faults(classes)
    kind = _class(classes, old.get("type"), agreed=is_agreed)
    has_status = any(fields.get("status", ABSENT) is not ABSENT for fields in errors.values())
    is_needless = isinstance(kind, OneOf) and has_status and not all(each.own for each in classes)
    named: dict[str, Value] = {} if is_needless else {"type": kind}
    if "message" not in old and (quote := _lost_quote(typed)):
        named["message"] = OneOf(f"(?s).*{escape(quote)}.*")
    return {name: named | fields for name, fields in errors.items()}


def _class(errors: Sequence[Raised], old: Value, *, agreed: bool) -> str:
    """The most specific one. If it has another name in each SDK, a pattern of those."""
    if not agreed:
        first = errors[0].types[0]
        return OneOf() if any(first in other.types[1:] for other in errors) else first
    shared = [name for name in errors[0].types if all(name in other.types for other in errors)]
    names = dict.fromkeys(error.types[0] for error in errors)
    if old in shared or len(names) == 1:
        return old if isinstance(old, str) and old in shared else errors[0].types[0]
    if shared and shared[0] in names and shared[0] not in _GENERIC:
        return shared[0]
    return OneOf("|".join(map(escape, names)))


def _name_other_faults(errors: Sequence[Raised]) -> bool:
    """Base classes may have any name. `NotFound` against `Unauthorized` still reads as two outcomes."""
    faults = {match[0].lower() for error in errors if error.own and (match := _FAULT.search(error.types[0]))}
    return len({fault.replace("timedout", "timeout").replace("toomany", "ratelimit") for fault in faults}) > 1


def _lost_quote(raised: Sequence[Exchange]) -> str | None:
    """A text of the reply that one SDK puts in its message, and another keeps nowhere."""
    errors = [each.error for each in raised if each.error and each.error.origin == Origin.SDK]
    kept = [
        f"{error.message} {plain(dict(error.fields))}"
        for error in errors
        if not any(isinstance(item, Response) for item in error.fields.values())
    ]
    texts = [each for each in within(raised[0].reader.replies.bodies[-1:]) if isinstance(each, str)]
    quoted = [
        text for text in texts if len(text) >= _SHORTEST_QUOTE and any(text in e.message for e in errors)
    ]
    # One SDK may quote the whole body, and another only its message.
    is_lost = any(all(text not in each and repr(text)[1:-1] not in each for text in quoted) for each in kept)
    return quoted[0] if quoted and is_lost else None
