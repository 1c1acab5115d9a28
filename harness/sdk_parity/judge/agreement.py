"""The one definition of agreement between SDKs. `check`, `$agree`, `record` and `fuzz` all rest on it."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..model.case import Case
from ..model.observation import Observation, Sent
from ..model.pointer import value_at
from ..model.sdk import PLAIN, Sdk
from ..model.values import ABSENT, Matcher, Value
from ..model.verdict import Difference
from .compare import differing, equal
from .conventions import is_idiom
from .errors import describe_error, error_facts
from .exchanges import Exchange, exchanges_of
from .timeline import request_facts

AGREE = Matcher("$agree", True)
_USUAL: dict[str, Value] = {
    "sent": Sent.IN_THE_CALL.value,
    "proxy": False,
    "verified": True,
    "after_file": "",
    "arguments": "unchanged",
}
"""Where SDKs part on one of these facts, those are at fault that leave its usual value."""
_FACT = re.compile(r"(?:/wire/\d+)?/(\w+)")
_ONE_FIELD = re.compile(r"^(/wire/\d+/(?:query|form)/[^/]*)/.*")


class Split(NamedTuple):
    """A place where the SDKs part, and what each has there."""

    at: str
    values: Mapping[str, Value]


def splits(case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]) -> list[Split]:
    """Every place where the SDKs part, but for those that only follow from an earlier one."""
    found = _splits(case, sdks, observed)
    if all(sdk.conventions == PLAIN for sdk in sdks):
        return found
    return [each for each in found if not _are_one(plain_values(each, sdks))]


def idioms(case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]) -> set[tuple[str, str]]:
    """Each SDK and place where a convention explains that it parts from another SDK."""
    if all(sdk.conventions == PLAIN for sdk in sdks):
        return set()
    found = _splits(case, sdks, observed)
    return {
        (name, each.at) for each in found for name in each.values.keys() - plain_values(each, sdks).keys()
    }


def plain_values(split: Split, sdks: Sequence[Sdk]) -> dict[str, Value]:
    """Without the values that are an SDK's idiom for another's."""
    values = dict(split.values)
    for sdk in (sdk for sdk in reversed(sdks) if sdk.name in values):
        own = values[sdk.name]
        others = (value for name, value in values.items() if name != sdk.name and not equal(value, own))
        if any(is_idiom(sdk.conventions, Difference(split.at, other, own)) for other in others):
            del values[sdk.name]
    return values


def _splits(case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]) -> list[Split]:
    sdks = [sdk for sdk in sdks if not case.leaves_out(observed[sdk.name])] or sdks
    exchanges = exchanges_of(case, sdks, observed)
    troubles = {each.sdk.name: _trouble(each) for each in exchanges}
    if any(trouble is not ABSENT for trouble in troubles.values()):
        return [] if _are_one(troubles) else [Split("/error", troubles)]
    described = {each.sdk.name: each.described() for each in exchanges}
    wires = {name: _whole_wire(each["wire"]) for name, each in described.items()}
    _restore_prefixes(wires, exchanges)
    found = value_splits(dict(wires), "/wire")
    if len({each.error is None for each in exchanges}) > 1:
        errors = {each.sdk.name: describe_error(each.error) if each.error else ABSENT for each in exchanges}
        found.append(Split("/error", errors))
        timed: Sequence[Exchange] = ()
    else:
        found += value_splits({name: items_of(each) for name, each in described.items()}, "/result")
        timed = exchanges if len({len(each.requests) for each in exchanges}) == 1 else ()
    found += (Split(at, values) for at, values in facts(exchanges, timed).items() if not _are_one(values))
    order = ("/wire", "/erro", "/resu", "/wait", "/argu")
    return sorted(found, key=lambda split: order.index(split.at[:5]))


def _trouble(exchange: Exchange) -> Value:
    if exchange.seen.problem is not None:
        return exchange.seen.problem.kind
    return "unreadable" if exchange.reading.unreadable else ABSENT


def _whole_wire(wire: Value) -> list[Value]:
    """With what a description leaves to its defaults, so that a split is at the place that `check` names."""
    assert isinstance(wire, list)
    defaults: dict[str, Value] = {"base": "gateway", "query": {}}
    return [defaults | each for each in wire if isinstance(each, dict)]


def _restore_prefixes(wires: Mapping[str, list[Value]], exchanges: Sequence[Exchange]) -> None:
    """Requests that name different bases are compared by origin and whole path: a lost prefix is a path's."""
    for index in range(min(map(len, wires.values()))):
        if _are_one({name: value_at(wire[index], "/base") for name, wire in wires.items()}):
            continue
        for each in exchanges:
            request, described = each.requests[index], wires[each.sdk.name][index]
            assert isinstance(described, dict)
            described.update(base=request.origin, path=request.target.partition("?")[0])


def items_of(described: Mapping[str, Value]) -> Value:
    """The result. A call that raises at once has given as many items as a stream that does."""
    return described.get("result", [] if "error" in described else None)


def _are_one(values: Mapping[str, Value]) -> bool:
    first, *others = values.values() or [None]
    return all(equal(first, other) for other in others)


def value_splits(values: Mapping[str, Value], at: str) -> list[Split]:
    first, *others = values.values()
    places = (_ONE_FIELD.sub(r"\1", each.at) for other in others for each in differing(first, other, at))
    return [
        Split(place, {name: value_at(value, place.removeprefix(at)) for name, value in values.items()})
        for place in dict.fromkeys(places)
    ]


def facts(exchanges: Sequence[Exchange], timed: Container[Exchange]) -> dict[str, dict[str, Value]]:
    """What a caller feels beside requests and results: by place, the value of each SDK that has one.

    Waits count only for the `timed`, since another number of requests explains other waits.
    """
    found: dict[str, dict[str, Value]] = {}
    for exchange in exchanges:
        for at, value in _own_facts(exchange, exchange in timed):
            found.setdefault(at, {})[exchange.sdk.name] = value
    for place in {place for each in exchanges for place in each.reading.kinds}:
        found[f"{place}/$kind"] = _kinds(exchanges, place)
    if errors := {each.reader: each.error for each in exchanges if each.error}:
        found.update(error_facts(errors))
    return found


def _own_facts(exchange: Exchange, timed: bool) -> Iterator[tuple[str, Value]]:
    yield from request_facts(exchange.requests, exchange.case).items()
    yield from exchange.reading.left_out.items()
    if timed and exchange.waits:
        yield from ((f"/waits_ms/{key}", wait) for key, wait in exchange.waits.items())
    if exchange.seen.changed is not None:
        yield "/arguments", "changed" if exchange.seen.changed else "unchanged"


def _kinds(exchanges: Sequence[Exchange], place: str) -> dict[str, Value]:
    """Whether a handler hands on a stream or collects it says nothing of the SDK."""
    kinds: dict[str, Value] = {}
    for each in exchanges:
        kind = each.reading.kinds.get(place, "value")
        has_it = value_at({"result": each.reading.value}, place) is not ABSENT
        if has_it and not (each.outcome.handled and place == "/result" and kind != "awaitable"):
            kinds[each.sdk.name] = kind
    return kinds


def majority(values: Sequence[Value]) -> Value:
    """The value that more than half of them have, or `AGREE`."""
    for value in values:
        if 2 * sum(equal(value, other) for other in values) > len(values):
            return value
    return AGREE


def standard(split: Split, excused: Container[str] = ()) -> Value:
    """What an SDK must have here: the usual value, else that of most who are not `excused`, or `AGREE`."""
    values = [value for name, value in split.values.items() if name not in excused]
    fact = _FACT.fullmatch(split.at)
    usual = _USUAL.get(fact[1], ABSENT) if fact else ABSENT
    if split.at.endswith("/$kind") and "awaitable" in values:
        usual = next((value for value in values if value != "awaitable"), ABSENT)
    if usual is not ABSENT and any(equal(usual, value) for value in values):
        return usual
    return majority(values)
