"""Spells a drafted expectation as a person would write it: with header sets, and without defaults."""

from collections.abc import Sequence
from typing import Any

from ..judge.agreement import AGREE
from ..judge.compare import Comparison, equal
from ..judge.exchanges import Exchange
from ..judge.headers import all_headers, counted
from ..model.case import BODY_KINDS, Case
from ..model.observation import Request
from ..model.pointer import child
from ..model.values import ABSENT, Matcher, named_members, written


class OneOf(str):
    """A pattern of class names, or empty where only `$agree` tells them apart. It is drafted as text."""


def spelled(expect: dict[str, Any], case: Case, exchanges: Sequence[Exchange]) -> dict[str, Any]:
    labels = _labels(expect)
    wire = expect.pop("wire")
    if isinstance(wire, list):
        named = _with_header_sets(wire, case, exchanges, own_labels=True)
        # A set's label stands in for the drafted one only if it does so in every place.
        sets = case.scope.header_sets
        opened = [r | {"headers": sets[r["headers"]]} if _names_a_set(r) else r for r in named]
        new = _labels({"wire": opened} | expect)
        if labels.keys() != new.keys() or not _one_to_one([(labels[at], new[at]) for at in labels]):
            named = _with_header_sets(wire, case, exchanges, own_labels=False)
        wire = named
        wire = [_in_order(request) for request in wire]
        wire = wire[0] if len(wire) == 1 else wire
    if isinstance(expect.get("error"), dict) and isinstance(expect["error"].get("type"), OneOf):
        expect["error"]["type"] = Matcher("$regex", str(kind)) if (kind := expect["error"]["type"]) else AGREE
    if expect.get("result", ABSENT) is None and "error" not in expect:
        del expect["result"]
    old = case.expect
    if old and old.result_is_response and all(equal(old.result, each.reading.value) for each in exchanges):
        expect = {"result_from": "response"} | {
            key: value for key, value in expect.items() if key != "result"
        }
    whole: dict[str, Any] = written(({"wire": wire} if wire != [] else {}) | expect)
    return whole


def _names_a_set(request: Any) -> bool:
    return isinstance(request, dict) and isinstance(request["headers"], str)


def _labels(value: Any, at: str = "") -> dict[str, str]:
    """The label of each `$same`, by its place."""
    if isinstance(value, Matcher):
        return {at: value.label} if value.label is not None else _labels(named_members(value), at)
    members = value.items() if isinstance(value, dict) else enumerate(value) if type(value) is list else ()
    return {place: label for key, item in members for place, label in _labels(item, child(at, key)).items()}


def _one_to_one(pairs: list[tuple[str, str]]) -> bool:
    return len(set(pairs)) == len({one for one, _ in pairs}) == len({other for _, other in pairs})


def _with_header_sets(
    wire: list[Any], case: Case, exchanges: Sequence[Exchange], *, own_labels: bool
) -> list[Any]:
    named = []
    for index, request in enumerate(wire):
        if isinstance(request, dict):
            sent = [each.requests[index] for each in exchanges if index < len(each.requests)]
            request = request | {"headers": _header_set(request["headers"], case, sent, own_labels)}
        named.append(request)
    return named


def _in_order(request: Any) -> Any:
    if not isinstance(request, dict):
        return request
    order = ("method", "base", "path", "query", "headers", *BODY_KINDS)
    return {key: request[key] for key in order if key in request and (key != "headers" or request[key] != {})}


def _header_set(headers: Any, case: Case, sent: list[Request], own_labels: bool) -> Any:
    """The name of a set that says the same, or that every request fits; else the headers themselves."""

    def fits(members: Any, request: Request) -> bool:
        comparison = Comparison()
        actual = counted(all_headers(request), request.library, case.scope.ignore_headers, members)
        comparison.compare(members, actual, "")
        typed = "content-type" in members or "content-type" not in headers
        return typed and not comparison.differences and not comparison.to_agree

    def matchers(name: str) -> int:
        return sum(isinstance(value, Matcher) for value in case.scope.header_sets[name].values())

    if not isinstance(headers, dict) or not headers:
        return headers
    ties = _labels(headers)
    names = [
        name
        for name, members in case.scope.header_sets.items()
        if isinstance(members, dict)
        and (members == headers or all(fits(members, request) for request in sent))
        # A set must tie the same headers together, no more and no fewer.
        and (ties.keys() == _labels(members).keys() if own_labels else ties == _labels(members))
    ]
    return min(names, key=matchers, default=dict(sorted(headers.items())))
