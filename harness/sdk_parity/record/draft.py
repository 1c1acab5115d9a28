"""Drafts a case's `expect`, as a contract spells it, from what the SDKs did."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from ..judge.agreement import aligned_results
from ..judge.bodies import Unreadable, read_as
from ..judge.compare import Comparison, equal, item_at
from ..judge.errors import error_field
from ..judge.headers import all_headers, counted
from ..judge.secrets import Masker
from ..judge.wire import describe_request
from ..model.case import BODY_KINDS, Case, DateIn
from ..model.observation import Observation, Raised, Request
from ..model.pointer import covers
from ..model.sdk import Sdk
from ..model.values import ABSENT, Matcher, named_members, written
from .generalise import Generaliser
from .patterns import escape

Runs = Sequence[Mapping[str, Observation]]

_GENERIC_ERRORS = frozenset({"Error", "Exception", "BaseException", "Object"})


def draft_expect(case: Case, sdks: Sequence[Sdk], runs: Runs, masker: Masker) -> dict[str, Any]:
    """`sdks` are those whose word counts. Where they differ, the draft fails some of them."""
    old = _previous(case)
    results = [aligned_results(case, sdks, observed) for observed in runs]
    # The type is one that every SDK has, unless `known` excuses its type.
    typed = [name for name in runs[0] if not _excused(case, name, "/error/type")] or list(runs[0])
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
    # An HTTP date has whole seconds, so a wait for one depends on when in the second the case runs.
    dated = any(isinstance(value, DateIn) for reply in case.replies for _, value in reply.headers)
    expect = Generaliser(masker, 1000 if dated else 0).expectation(samples, old)
    return _spelled(expect, case, [observed[sdk.name] for observed in runs for sdk in sdks])


def _excused(case: Case, sdk: str, at: str) -> bool:
    return sdk in case.known and any(covers(place, at) for place in case.known[sdk].at)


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
    found = {
        name: error_field(error, name) for name in dict.fromkeys(["status", "code", *old]) if name != "type"
    }
    fields = {name: v for name, v in found.items() if v is not ABSENT and (v is not None or name in old)}
    shared = [name for name in errors[0].types if all(name in other.types for other in errors)]
    if old.get("type") in shared:
        return {"type": old["type"], **fields}
    if specific := [name for name in shared if name not in _GENERIC_ERRORS]:
        return {"type": specific[0], **fields}
    if fields.keys() & {"status", "code"}:
        return fields
    names = dict.fromkeys(other.types[0] for other in errors)
    return {"type": _OneOf("|".join(map(escape, names))) if len(names) > 1 else error.types[0], **fields}


class _OneOf(str):
    """A pattern of class names. It is the same for every SDK, so it passes through as a plain value."""


def _spelled(expect: dict[str, Any], case: Case, observations: list[Observation]) -> dict[str, Any]:
    wire = expect.pop("wire")
    if isinstance(wire, list):
        for index, request in enumerate(wire):
            if isinstance(request, dict):
                sent = [seen.requests[index] for seen in observations if index < len(seen.requests)]
                request["headers"] = _header_set(request["headers"], case, sent)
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


def _in_order(request: Any) -> Any:
    if not isinstance(request, dict):
        return request
    order = ("method", "base", "path", "query", "headers", *BODY_KINDS)
    return {key: request[key] for key in order if key in request and (key != "headers" or request[key] != {})}


def _header_set(headers: Any, case: Case, sent: list[Request]) -> Any:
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
    binding = {name: v for name, v in headers.items() if isinstance(v, Matcher) and v.kind == "$same"}
    names = [
        name
        for name, members in case.scope.header_sets.items()
        if isinstance(members, dict)
        and (members == headers or all(fits(members, request) for request in sent))
        # A set must tie the same headers together, no more and no fewer.
        and binding.keys() == {k for k, v in members.items() if isinstance(v, Matcher) and v.kind == "$same"}
    ]
    return min(names, key=matchers, default=dict(sorted(headers.items())))
