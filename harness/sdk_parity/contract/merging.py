"""Joins two edits of one contract file."""

from typing import Any

from ..model import jsontext
from ..model.values import ABSENT


class Conflict(Exception):
    """Both edits changed one thing, in different ways. The message names it."""


def merged(base: Any, ours: Any, theirs: Any, name: str = "the file") -> Any:
    """`theirs`, with the changes that lead from `base` to `ours`.

    A case is one thing: an expectation that was drafted for one input does not hold for another.
    """
    if _same(ours, base) or _same(ours, theirs):
        return theirs
    if _same(theirs, base):
        return ours
    old, mine, other = map(_members, (base, ours, theirs))
    if old is None or mine is None or other is None or not type(base) is type(ours) is type(theirs):
        raise Conflict(name)
    values = {
        key: merged(old.get(key, ABSENT), mine.get(key, ABSENT), other.get(key, ABSENT), f'"{key}"')
        for key in other | mine
    }
    kept = {key: value for key, value in values.items() if value is not ABSENT}
    return kept if isinstance(base, dict) else list(kept.values())


def _same(one: Any, other: Any) -> bool:
    return one is other if ABSENT in (one, other) else jsontext.dumps(one) == jsontext.dumps(other)


def _case_name(value: Any) -> str | None:
    name = value.get("name") if isinstance(value, dict) else None
    return name if isinstance(name, str) else None


def _members(value: Any) -> dict[str, Any] | None:
    """Its members by what identifies them, if they can change apart from each other."""
    if isinstance(value, dict):
        return value if _case_name(value) is None else None
    if not isinstance(value, list):
        return None
    members = {_case_name(item) or jsontext.dumps(item): item for item in value}
    return members if len(members) == len(value) else None
