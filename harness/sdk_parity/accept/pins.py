"""The `known` of one operation as a table to edit: by SDK and place, a pin with its reason."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..contract.known import entries_of, named_sdks


class Pin(NamedTuple):
    value: Any
    """As the contract spells it."""
    reason: str


Pins = dict[str, dict[str, Pin]]


def read_pins(operation: Mapping[str, Any], sdks: Sequence[str]) -> tuple[Pins, Pins]:
    """The places that are pinned, and those that are only listed."""
    pinned: Pins = {name: {} for name in sdks}
    listed: Pins = {name: {} for name in sdks}
    for pattern, written in operation.get("known", {}).items():
        for entry in entries_of(written):
            places = entry["at"]
            values = places if isinstance(places, dict) else dict.fromkeys(places)
            for name in named_sdks(pattern, sdks):
                table = pinned if isinstance(places, dict) else listed
                table[name] |= {at: Pin(value, entry["reason"]) for at, value in values.items()}
    return pinned, listed


def with_pins(operation: Mapping[str, Any], pinned: Pins, listed: Pins) -> dict[str, Any]:
    """The operation with that `known`. A glob stays as long as its SDKs have the same entries."""
    sdks = list(pinned)
    if (pinned, listed) == read_pins(operation, sdks):
        return dict(operation)
    entries = {name: _entries(pinned[name], dict) + _entries(listed[name], list) for name in sdks}
    known = {}
    for pattern in (*operation.get("known", ()), *sdks):
        first, *others = (entries.get(name) for name in named_sdks(pattern, sdks))
        if first and all(first == other for other in others):
            known[pattern] = first if first[1:] else first[0]
            for name in named_sdks(pattern, sdks):
                del entries[name]
    rest = {key: value for key, value in operation.items() if key != "known" or known}
    return rest | ({"known": known} if known else {})


def _entries(pins: Mapping[str, Pin], form: type) -> list[dict[str, Any]]:
    """One for each reason."""
    places: dict[str, dict[str, Any]] = {}
    for at, pin in pins.items():
        places.setdefault(pin.reason, {})[at] = pin.value
    return [{"at": form(values), "reason": reason} for reason, values in places.items()]
