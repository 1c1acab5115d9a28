"""The changes to a case's arguments and settings. Each keeps the value's type."""

import re
from collections.abc import Iterator
from typing import Any

from ..judge.compare import equal
from ..model.names import fold
from ..model.values import ABSENT
from . import hazards
from .changes import Change, Hazard, Place
from .seeds import Seed

_HEADER_SAFE = re.compile(r"[!-~]([ -~]*[!-~])?")
_LEFT_OUT = Hazard("null and omitted", "left out", ABSENT, "omission")


def argument_changes(seed: Seed) -> Iterator[Change]:
    case = seed.case
    for section, values in (("args", case.args), ("input", case.input), ("config", case.config)):
        for place, value, siblings in hazards.walk(values, (section,)):
            for hazard in _hazards(seed, place, value, siblings):
                if not equal(hazard.value, value) or hazard.rule == "raising":
                    yield Change(place, hazard)
            if _can_be_left_out(seed, place):
                yield Change(place, _LEFT_OUT)
    if case.input is not None:
        yield Change(("input",), _LEFT_OUT)


def _can_be_left_out(seed: Seed, place: Place) -> bool:
    if place[0] == "config":
        return len(place) > 2 and isinstance(place[-1], str)  # A case can only add to the shared config.
    is_last = place == ("args", len(seed.case.args) - 1) and seed.case.input is None
    return is_last or isinstance(place[-1], str)


def for_optional(change: Change) -> Iterator[Change]:
    """If the change leaves out an argument: what is worth trying once every SDK has gone without it."""
    is_left_out = change.hazard.rule == "omission" and change.hazard.value is ABSENT
    if is_left_out and change.place != ("input",):
        yield Change(change.place, Hazard("null and omitted", "null", None))
    if change.cuts_args and (index := int(change.place[1])):
        yield Change(("args", index - 1), _LEFT_OUT._replace(label="left out, with those after it"))


def suits(seed: Seed, place: Place, old: Any, new: Any) -> bool:
    """Whether every language and HTTP library can carry the new value where the old one goes."""
    if isinstance(old, str) and isinstance(new, str):
        if place[0] == "config" and hazards.is_url(old):
            return False
        headers = _headers_holding(seed, old)
        if place[0] != "replies" and _is_header_map(place[:-1]):
            headers.append(old)
        # A header may be empty, but may not end in a space, as "Bearer " would.
        return all(_HEADER_SAFE.fullmatch(new) or (new == "" and each == old) for each in headers)
    # A service does real work, and a large count of anything makes a long run.
    is_count = type(new) in (int, float) and place[0] != "replies"
    return not (is_count and seed.case.service and new > old + 1)


def _headers_holding(seed: Seed, text: str) -> list[str]:
    """A short text is inside many a header by chance, so it counts only as a word of its own."""
    if len(text) > 4:
        return [each for each in seed.header_values if text in each]
    word = re.compile(rf"(?<![\w.]){re.escape(text)}(?![\w.])")
    return [each for each in seed.header_values if text and word.search(each)]


def _is_header_map(place: Place) -> bool:
    return bool(place) and fold(str(place[-1])).endswith("headers")


def _hazards(seed: Seed, place: Place, value: Any, siblings: list[int]) -> Iterator[Hazard]:
    if place[0] == "config" and hazards.is_url(value):
        yield from hazards.for_url(value)
    elif isinstance(value, dict):
        yield Hazard("falsy values", "{}", {}, "omission")
        if _is_header_map(place):
            for name in seed.header_names:
                if name not in map(str.lower, value):
                    for spelling in (name, name.upper()):
                        yield Hazard("headers", f"with {spelling}", value | {spelling: "override"})
        elif not _is_renamed(seed, place):
            yield from hazards.user_keys(value)
    else:
        yield from (
            each for each in hazards.for_value(value, siblings) if suits(seed, place, value, each.value)
        )
        if type(value) is int:
            # Python prints it another way wherever it goes, so only a refusal counts.
            yield hazards.hazard("numbers", float(value), "raising")


def _is_renamed(seed: Seed, place: Place) -> bool:
    """Whether the harness itself would respell new keys here for some SDK."""
    opaque = any(fold(str(key)) in seed.case.scope.opaque for key in place[1:])
    return place[0] == "input" and seed.camel_input and not opaque
