"""Reads the `known` of an operation."""

import fnmatch
import itertools
from collections.abc import Sequence
from typing import Any

from ..model.case import Known
from ..model.errors import suggest
from ..model.schema import Invalid
from ..model.values import ABSENT, Matcher, Value
from . import markers

_ANY = Matcher("$any", True)


def read_known(operation: dict[str, Any], sdks: Sequence[str]) -> dict[str, Known]:
    """By SDK. An SDK that several globs match has all of their places."""
    known: dict[str, Known] = {}
    for pattern, written in operation["known"].items():
        try:
            entries = list(map(_entry, entries_of(written)))
        except Invalid as invalid:
            raise invalid.under("known", pattern, "at") from None
        for sdk, entry in itertools.product(named_sdks(pattern, sdks), entries):
            old = known.get(sdk, Known({}, ""))
            reasons = {**old.reasons, **dict.fromkeys(entry.at, entry.reason)}
            reason = "; ".join(dict.fromkeys(reasons.values()))
            known[sdk] = Known({**old.at, **entry.at}, reason, old.pinned and entry.pinned, reasons)
    outcome = "/error" if "error" in operation.get("expect", ()) else "/result"
    if all(sdk in known and {"/wire", outcome} <= _waived(known[sdk]) for sdk in sdks):
        raise Invalid(("known",), '"known" leaves nothing to check in any SDK. Name the places that differ.')
    return known


def entries_of(written: Any) -> list[dict[str, Any]]:
    return written if isinstance(written, list) else [written]


def named_sdks(pattern: str, sdks: Sequence[str]) -> list[str]:
    names = [pattern] if pattern in sdks else [sdk for sdk in sdks if fnmatch.fnmatchcase(sdk, pattern)]
    if not names:
        raise Invalid(("known", pattern), f'parity.toml has no SDK "{pattern}".{suggest(pattern, sdks)}')
    return names


def _entry(written: dict[str, Any]) -> Known:
    places = written["at"]
    if isinstance(places, list):
        entry = Known(dict.fromkeys(places, _ANY), written["reason"], pinned=False)
    else:
        entry = Known({at: _pin(value, at) for at, value in places.items()}, written["reason"])
    if {"/wire", "/result", "/error"} <= _waived(entry):
        raise Invalid((), '"known" cannot cover the whole case. Name the places that differ.')
    return entry


def _pin(written: Any, at: str) -> Value:
    try:
        pin: Value = ABSENT if written == {"$absent": True} else markers.expected(written)
    except Invalid as invalid:
        raise invalid.under(at) from None
    return pin


def _waived(known: Known) -> set[str]:
    return {at for at, pin in known.at.items() if pin == _ANY}
