"""Compares a raised error with the expected one."""

from typing import Any

from ..model.names import fold
from ..model.observation import Raised
from ..model.pointer import child
from ..model.values import ABSENT, Matcher
from .compare import Comparison, accepts
from .keys import Renamer

_STATUS_NAMES = ("status", "statuscode", "httpstatus", "httpstatuscode", "responsestatus", "httpcode")


def error_field(error: Raised, name: str) -> Any:
    if name == "message":
        return error.message
    if name == "status":
        folded = {fold(key): value for key, value in error.fields.items()}
        found = [folded[key] for key in _STATUS_NAMES if key in folded]
        return next((value for value in found if type(value) is int), found[0] if found else ABSENT)
    if name in error.fields:
        return error.fields[name]
    return next((value for key, value in error.fields.items() if fold(key) == fold(name)), ABSENT)


def describe_error(error: Raised) -> dict[str, Any]:
    fields = {name: error_field(error, name) for name in ("status", "code")}
    given = {name: value for name, value in fields.items() if value is not ABSENT and value is not None}
    return {"type": error.types[0], **given, "message": error.message}


def compare_error(comparison: Comparison, expected: Any, error: Raised | None, renamer: Renamer) -> None:
    if error is None:
        if expected is not ABSENT:
            comparison.differ("/error", expected, ABSENT, "the call did not raise")
    elif expected is ABSENT:
        comparison.differ("/error", ABSENT, describe_error(error), error.where and f"raised at {error.where}")
    elif isinstance(expected, Matcher):
        # Two languages word one error differently, so its message is no part of an agreement.
        described = {name: value for name, value in describe_error(error).items() if name != "message"}
        comparison.compare(expected, described, "/error")
    else:
        found = {name: error_field(error, name) for name in expected}
        if "type" in expected:
            found["type"] = _ancestor(error, expected["type"])
        fields = renamer.rename({name: v for name, v in found.items() if v is not ABSENT}, expected, "/error")
        for name, value in expected.items():
            comparison.compare(value, fields.get(name, ABSENT), child("/error", name))


def _ancestor(error: Raised, expected: Any) -> str:
    """The class in the error's ancestry that fits; if none does, its own."""
    fitting = (
        name
        for name in error.types
        if (accepts(expected, name) if isinstance(expected, Matcher) else expected == name)
    )
    return next(fitting, error.types[0])
