"""Reads raised errors, compares one with the expected, and tells where several part."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..model.dump import Dump, Response, Skipped
from ..model.names import fold, snake
from ..model.observation import Origin, Raised
from ..model.pointer import child
from ..model.values import ABSENT, Absent, Matcher, Value
from .compare import Comparison, accepts
from .reading import Reader, read_alike

_STATUS_NAMES = ("status", "statuscode", "httpstatus", "httpstatuscode", "responsestatus", "httpcode")
"""Part of the contract's format: the fields that `status` stands for."""
_SUFFIX = re.compile(r"(error|exception)$")


def status_of(error: Raised) -> Dump | Absent:
    fields = {fold(name): item for name, item in error.fields.items()}
    found = [fields[name] for name in _STATUS_NAMES if name in fields]
    for item in fields.values():
        if isinstance(item, Response):
            found.append(item.status)
    return next((each for each in found if type(each) is int), found[0] if found else ABSENT)


def error_field(error: Raised, name: str) -> Dump | Absent:
    """`type_` is the field that is named `type`, and `type` is the class."""
    if name == "message":
        return error.message
    if name == "status":
        return status_of(error)
    if name in error.fields:
        return error.fields[name]
    return next((item for key, item in error.fields.items() if fold(key) == fold(name)), ABSENT)


def describe_error(error: Raised) -> dict[str, Value]:
    fields = {name: error_field(error, name) for name in ("status", "code")}
    given = {name: item for name, item in fields.items() if isinstance(item, int | str)}
    return {"type": error.types[0], **given, "message": error.message}


def in_words(error: Raised) -> str:
    how = {Origin.LANGUAGE: "broke down with", Origin.SIGNATURE: "refused the arguments with"}
    where = error.where and f" at {error.where}"
    return f"{how.get(error.origin, 'raised')} {error.types[0]}{where}: {error.message[:200]}"


def compare_error(comparison: Comparison, expected: Value, error: Raised | None, reader: Reader) -> None:
    if error is None:
        if expected is not ABSENT:
            comparison.differ("/error", expected, ABSENT, "the call did not raise")
    elif expected is ABSENT:
        comparison.differ("/error", ABSENT, describe_error(error), error.where and f"raised at {error.where}")
    elif error.is_breakdown:
        comparison.differ("/error", expected, describe_error(error), in_words(error))
    elif isinstance(expected, dict):
        count = len(comparison.differences)
        compare_fields(comparison, expected, error, reader)
        if comparison.differences[count:] and not comparison.differences[count].note:
            comparison.differences[count] = comparison.differences[count]._replace(note=in_words(error))
    elif expected != Matcher("$agree", True):
        comparison.compare(expected, describe_error(error), "/error")


def compare_fields(comparison: Comparison, expected: dict[str, Value], error: Raised, reader: Reader) -> None:
    for name, wanted in expected.items():
        at = child("/error", name)
        if name != "type":
            reading = reader.read(error_field(error, name), wanted, at)
            absent = reading.value is ABSENT and wanted is None and reader.sdk.absent_is_null
            comparison.compare(wanted, None if absent else reading.value, at)
            comparison.differences += reading.collisions
        elif wanted != Matcher("$agree", True):
            comparison.compare(wanted, _ancestor(error, wanted), at)


def _ancestor(error: Raised, expected: Value) -> str:
    """The class in the error's ancestry that fits; if none does, its own."""
    fitting = (
        name
        for name in error.types
        if (accepts(expected, name) if isinstance(expected, Matcher) else expected == name)
    )
    return next(fitting, error.types[0])


def error_facts(errors: Mapping[Reader, Raised]) -> Iterator[tuple[str, dict[str, Value]]]:
    """Each place at which these errors have to agree, with each SDK's value. Wording is not among them."""
    raised = {reader.sdk.name: error for reader, error in errors.items()}
    statuses: dict[str, Value] = {
        name: status if type(status := status_of(error)) is int else ABSENT for name, error in raised.items()
    }
    if not _have_one_origin(list(raised.values()), ABSENT not in statuses.values()):
        yield "/error/origin", {name: str(error.origin) for name, error in raised.items()}
        return
    own = {name: error for name, error in raised.items() if error.own}
    if not _have_one_class(list(own.values())):
        yield "/error/type", {name: error.types[0] for name, error in own.items()}
    yield "/error/status", statuses
    for name, dumps in _fields(errors).items():
        at = child("/error", name)
        if len(dumps) > 1:
            readings = read_alike(dumps, at)
            yield at, {sdk: each.value for sdk, each in readings.items() if not each.unreadable}


def _have_one_origin(errors: Sequence[Raised], have_statuses: bool) -> bool:
    """A library's error serves as well as the SDK's own, if it tells the caller as much."""
    if any(error.is_breakdown for error in errors):
        return all(error.is_breakdown for error in errors)
    one_class = len({error.types[0] for error in errors}) == 1 and any(error.own for error in errors)
    return have_statuses or one_class or len({error.origin for error in errors}) == 1


def _have_one_class(errors: Sequence[Raised]) -> bool:
    """A class may carry the vendor's name in front, and an SDK's base class may have any name."""
    if all(error.own == 1 for error in errors):
        return True
    shortest, *others = sorted((_SUFFIX.sub("", fold(error.types[0])) for error in errors), key=len)
    inherited = {name for error in errors for name in error.types[1:]}
    is_ancestor = any(error.types[0] in inherited for error in errors)
    return not is_ancestor and all(name.endswith(shortest) for name in others)


def _fields(errors: Mapping[Reader, Raised]) -> dict[str, dict[Reader, Dump | Absent]]:
    """By name: the data in the errors that the SDKs made themselves. A library's is that library's own."""
    names: dict[str, str] = {}
    found: dict[str, dict[Reader, Dump | Absent]] = {}
    for reader, error in errors.items():
        for key, item in error.fields.items() if error.origin == Origin.SDK else ():
            is_data = not isinstance(item, Skipped | Response) and not reader.replies.are_headers(item)
            if is_data and item not in error.types and fold(key) not in (*_STATUS_NAMES, "message"):
                name = names.setdefault(fold(key), "type_" if fold(key) == "type" else snake(key))
                found.setdefault(name, {})[reader] = item
    return found
