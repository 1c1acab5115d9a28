"""Differences of idiom that are no drift. A convention relaxes a spelling, and never a value."""

from ..model.observation import Raised
from ..model.pointer import split
from ..model.sdk import Conventions
from ..model.values import ABSENT, Date, Value
from ..model.verdict import Difference

_ZEROS: tuple[Value, ...] = ("", 0, [], {})


def is_idiom(conventions: Conventions, difference: Difference) -> bool:
    name = idiom_of(difference)
    if name == "added_query":
        return bool(conventions.added_query.get(split(difference.at)[3]) == difference.actual)
    return name is not None and bool(getattr(conventions, name))


def idiom_of(difference: Difference) -> str | None:
    """The convention that could explain a difference."""
    steps, expected, actual = split(difference.at), difference.expected, difference.actual
    if steps[0] == "wire":
        if len(steps) == 4 and steps[2] == "query" and expected is ABSENT and isinstance(actual, str):
            return "added_query"
        return "own_instant_format" if _is_one_instant(expected, actual) else None
    if steps[0] not in ("result", "error"):
        return None
    if Date in (type(expected), type(actual)) and _is_one_instant(expected, actual):
        return "dates_as_strings"
    is_nothing = expected is ABSENT or expected is None
    return "zero_is_absent" if is_nothing and len(steps) > 1 and actual in _ZEROS else None


def _is_one_instant(one: Value, other: Value) -> bool:
    """A time with no offset is no instant, so it equals none that has one."""
    first, second = (Date.parse(each) if isinstance(each, str) else each for each in (one, other))
    if not isinstance(first, Date) or not isinstance(second, Date) or first.moment is None:
        return False
    # A day against its midnight is another value on the wire. Eight digits are a number, not a day.
    are_alike = Date in (type(one), type(other)) or min(len(first.text), len(second.text)) > 10
    return are_alike and first == second and "-" in first.text[:5] and "-" in second.text[:5]


def conventional(error: Raised, conventions: Conventions) -> Raised:
    """The error under the names that the contract uses."""
    fields = dict(error.fields)
    if type(fields.get(conventions.error_status)) is int:
        fields["status"] = fields.pop(conventions.error_status)
    types = [conventions.error_names.get(name, name) for name in error.types]
    return error._replace(types=types, fields=fields)
