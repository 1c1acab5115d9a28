"""Drafts a case's `expect`, as a contract spells it, from what the SDKs did."""

import contextlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..judge.agreement import aligned_results
from ..judge.bodies import Unreadable, read_as
from ..judge.compare import Comparison, equal, is_number, item_at
from ..judge.errors import error_field
from ..judge.headers import all_headers, counted
from ..judge.secrets import Masker
from ..judge.wire import describe_request
from ..model.case import BODY_KINDS, Case, DateIn
from ..model.observation import Observation, Raised, Request
from ..model.pointer import child, covers
from ..model.sdk import Sdk
from ..model.values import ABSENT, Matcher, named_members, written
from .errors import is_leak, shared_classes, specific_class
from .generalise import Generaliser
from .patterns import escape
from .samples import Evidence, varies


class Draft(NamedTuple):
    expect: dict[str, Any]
    unlike: dict[str, str]
    """For each varying place where the SDKs mean different things: how."""
    in_doubt: bool
    """More runs could change it."""


def draft_expect(case: Case, sdks: Sequence[Sdk], evidence: Evidence, masker: Masker) -> Draft:
    """`sdks` are those whose word counts. Where they differ, the draft fails some of them."""
    old, runs = _previous(case), evidence.runs
    results = [aligned_results(case, sdks, observed) for observed in runs]
    # The type is one that every SDK has, unless `known` excuses its type.
    typed = with_error_type(case, list(runs[0])) or list(runs[0])
    errors = [error for observed in runs for name in typed if (error := observed[name].error)]
    sleeps = any(any(observed[sdk.name].waits_ms or ()) for observed in runs for sdk in sdks)
    timed = (sleeps or "waits_ms" in old) and all(runs[0][sdk.name].waits_ms is not None for sdk in sdks)
    samples = []
    for sdk in sdks:
        exchanges = []
        for observed, result in zip(runs, results, strict=True):
            seen = observed[sdk.name]
            exchange: dict[str, Any] = {"wire": _wire(case, seen.requests, old.get("wire"))}
            if seen.error is None or result[sdk.name] not in (ABSENT, []):
                exchange["result"] = result[sdk.name]
            if seen.error is not None:
                exchange["error"] = _error(seen.error, errors or [seen.error], old.get("error"))
            exchanges.append(exchange | ({"waits_ms": seen.waits_ms} if timed else {}))
        samples.append(exchanges)
    for name in [name for name in runs[0] if name not in {sdk.name for sdk in sdks}]:
        own = [
            {"wire": _wire(case, each[name].requests, old.get("wire")), "waits_ms": each[name].waits_ms}
            for each in runs
        ]
        samples.append(_with_own_variation(samples[0], own, case.known[name].at, ""))
    # An HTTP date has whole seconds, so a wait for one depends on when in the second the case runs.
    dated = any(isinstance(value, DateIn) for reply in case.replies for _, value in reply.headers)
    generaliser = Generaliser(evidence, masker, 1000 if dated else 0)
    expect = generaliser.expectation(samples, old)
    spelled = _spelled(expect, case, [observed[sdk.name] for observed in runs for sdk in sdks])
    return Draft(spelled, generaliser.unlike, generaliser.in_doubt)


def _with_own_variation(trusted: list[Any], own: list[Any], excused: Sequence[str], at: str) -> list[Any]:
    """The runs of an SDK with known drift: a trusted SDK's, with its own ids and jitter in place."""
    if any(covers(place, at) for place in excused) or not varies(trusted):
        return trusted
    both = [*trusted, *own]
    if all(isinstance(value, str) for value in both) or all(map(is_number, both)):
        return own
    if all(isinstance(value, dict) for value in both):
        keys: Sequence[Any] = [key for key in trusted[0] if all(key in value for value in both)]
    elif all(isinstance(value, list) for value in both):
        keys = range(min(map(len, both)))
    else:
        return trusted
    merged = [value.copy() for value in trusted]
    for key in keys:
        members = _with_own_variation(
            [v[key] for v in trusted], [v[key] for v in own], excused, child(at, key)
        )
        for value, member in zip(merged, members, strict=True):
            value[key] = member
    return merged


def with_error_type(case: Case, names: Sequence[str]) -> list[str]:
    """The SDKs whose class of error `known` does not excuse."""
    places = {name: case.known[name].at if name in case.known else () for name in names}
    return [name for name in names if not any(covers(place, "/error/type") for place in places[name])]


def _previous(case: Case) -> dict[str, Any]:
    if case.expect is None:
        return {}
    old = {name: getattr(case.expect, name) for name in ("wire", "result", "error", "waits_ms")}
    return {name: value for name, value in old.items() if value is not ABSENT}


def _wire(case: Case, requests: list[Request], old: Any) -> list[dict[str, Any]]:
    olds = old if isinstance(old, list) else []
    return [_request(case, request, item_at(olds, index)) for index, request in enumerate(requests)]


def _request(case: Case, request: Request, old: Any) -> dict[str, Any]:
    """Described in the terms that the old expectation chose, where it still can be."""
    described = describe_request(request, case)
    old = named_members(old)
    headers = all_headers(request)
    # Where content-type is ignored, that is for requests with no body. A body's own is still worth checking.
    named = {*(old["headers"] if isinstance(old.get("headers"), dict) else ())}
    named |= {"content-type"} if request.body else set()
    described["headers"] = counted(headers, request.library, case.scope.ignore_headers, named)
    kind = next((kind for kind in BODY_KINDS if kind in old), None)
    if kind and request.body:
        with contextlib.suppress(Unreadable):
            body = read_as(kind, request.body, headers)
            if kind != "body_keys" or isinstance(body, dict):
                described = {key: value for key, value in described.items() if key not in BODY_KINDS}
                described[kind] = sorted(body) if kind == "body_keys" else body
    return described


def _error(error: Raised, errors: list[Raised], old: Any) -> dict[str, Any]:
    """What identifies an error in every language. Its message does not, unless it was expected before."""
    old = old if isinstance(old, dict) else {}
    # The code of a library's error is that library's word, which another language's does not have.
    names = ["status", *([] if all(map(is_leak, errors)) else ["code"]), *old]
    found = {name: error_field(error, name) for name in dict.fromkeys(names) if name != "type"}
    fields = {name: v for name, v in found.items() if v is not ABSENT and (v is not None or name in old)}
    if old.get("type") in shared_classes(errors):
        return {"type": old["type"], **fields}
    if specific := specific_class(errors):
        return {"type": specific, **fields}
    if fields.keys() & {"status", "code"}:
        return fields
    kinds = dict.fromkeys(other.types[0] for other in errors)
    return {"type": _OneOf("|".join(map(escape, kinds))) if len(kinds) > 1 else error.types[0], **fields}


class _OneOf(str):
    """A pattern of class names. It is the same for every SDK, so it passes through as a plain value."""


def _spelled(expect: dict[str, Any], case: Case, observations: list[Observation]) -> dict[str, Any]:
    labels = _labels(expect)
    wire = expect.pop("wire")
    if isinstance(wire, list):
        named = _with_header_sets(wire, case, observations, own_labels=True)
        # A set's label stands in for the drafted one only if it does so in every place.
        sets = case.scope.header_sets
        opened = [r | {"headers": sets[r["headers"]]} if _names_a_set(r) else r for r in named]
        new = _labels({"wire": opened} | expect)
        if labels.keys() != new.keys() or not _one_to_one([(labels[at], new[at]) for at in labels]):
            named = _with_header_sets(wire, case, observations, own_labels=False)
        wire = named
        wire = [_in_order(request) for request in wire]
        wire = wire[0] if len(wire) == 1 else wire
    if isinstance(expect.get("error"), dict) and isinstance(expect["error"].get("type"), _OneOf):
        expect["error"]["type"] = Matcher("$regex", str(expect["error"]["type"]))
    if expect.get("result", ABSENT) is None and "error" not in expect:
        del expect["result"]
    old = case.expect
    if old and old.result_is_response and all(equal(old.result, seen.result) for seen in observations):
        expect = {"result_from": "response"} | {
            key: value for key, value in expect.items() if key != "result"
        }
    spelled: dict[str, Any] = written(({"wire": wire} if wire != [] else {}) | expect)
    return spelled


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
    wire: list[Any], case: Case, observations: list[Observation], *, own_labels: bool
) -> list[Any]:
    named = []
    for index, request in enumerate(wire):
        if isinstance(request, dict):
            sent = [seen.requests[index] for seen in observations if index < len(seen.requests)]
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
