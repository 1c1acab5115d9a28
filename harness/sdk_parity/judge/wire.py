"""Compares the requests that an SDK sent with the expected ones."""

from typing import Any
from urllib.parse import unquote

from ..model import urls
from ..model.case import BASES, BODY_KINDS, Case
from ..model.observation import Request
from ..model.pointer import child
from ..model.values import ABSENT, Matcher, named_members, to_base64
from .bodies import Unreadable, describe_body, read_as
from .compare import Comparison, item_at
from .headers import all_headers, counted

_UNUSED_REPLY = "a reply went unused"
_NO_REPLY = "the case has no reply left for this request"
REPLY_MISFITS = frozenset({_UNUSED_REPLY, _NO_REPLY})
"""The notes of differences that lie in a case's replies, and not in its expectation."""


def describe_request(request: Request, case: Case) -> dict[str, Any]:
    """The request as a contract would expect it, with nothing that the defaults already say."""
    path, _, query = request.target.partition("?")
    base, path = _name_base(request.origin, path, case.config)
    headers = all_headers(request)
    described: dict[str, Any] = {"method": request.method}
    if base != "gateway":
        described["base"] = base
    described["path"] = path
    if fields := urls.sent_fields(query):
        described["query"] = fields
    described["headers"] = counted(headers, request.library, case.scope.ignore_headers)
    return described | describe_body(request.body, headers, case.scope.ignore_headers)


def _name_base(origin: str, path: str, config: dict[str, Any]) -> tuple[str, str]:
    fits = []
    for name, key in BASES.items():
        try:
            start, prefix = urls.split_base(config.get(key))
        except (TypeError, ValueError):
            continue
        if start == origin and (path + "/").startswith(prefix + "/"):
            fits.append((name, path[len(prefix) :]))
    return min(fits, key=lambda fit: len(fit[1]), default=(origin, path))


def compare_wire(comparison: Comparison, expected: Any, requests: list[Request], case: Case) -> None:
    if isinstance(expected, Matcher):
        comparison.compare(expected, [describe_request(request, case) for request in requests], "/wire")
        expected = [Matcher("$any", True)] * len(requests)
    count = len(requests)
    for index in range(max(len(expected), count)):
        at, wanted = f"/wire/{index}", item_at(expected, index)
        if index >= count:
            comparison.differ(at, wanted, ABSENT, "the request was not sent")
        elif wanted is ABSENT:
            comparison.differ(at, ABSENT, describe_request(requests[index], case), "an extra request")
        else:
            _compare_request(comparison, wanted, requests[index], case, at)
            if case.service is None and requests[index].reply is None:
                described = describe_request(requests[index], case)
                comparison.differ(at, ABSENT, described, _NO_REPLY)
    if len(expected) <= count and _has_unused_reply(case, requests):
        comparison.differ(f"/wire/{count}", Matcher("$any", True), ABSENT, _UNUSED_REPLY)


def _has_unused_reply(case: Case, requests: list[Request]) -> bool:
    used = [request.reply for request in requests]
    return any(used.count(index) < (reply.repeat or 1) for index, reply in enumerate(case.replies))


def _compare_request(comparison: Comparison, expected: Any, request: Request, case: Case, at: str) -> None:
    whole = not isinstance(expected, Matcher)
    if not whole and expected.kind != "$contains":
        comparison.compare(expected, describe_request(request, case), at)
        return
    wanted = expected if whole else expected.operand
    path, _, query = request.target.partition("?")
    headers = all_headers(request)
    if wanted.get("method", request.method) != request.method:
        comparison.compare(wanted["method"], request.method, f"{at}/method")
    _compare_location(comparison, wanted, request.origin, path, at)
    if "query" in wanted and (query or wanted["query"]):
        _compare_fields(comparison, wanted["query"], urls.sent_fields(query), f"{at}/query")
    if "headers" in wanted:
        sent = counted(headers, request.library, case.scope.ignore_headers, named_members(wanted["headers"]))
        if sent != wanted["headers"]:
            comparison.compare(wanted["headers"], sent, f"{at}/headers")
    kind = next((kind for kind in BODY_KINDS if kind in wanted), None)
    if kind:
        _compare_body(comparison, kind, wanted[kind], request, case, f"{at}/{kind}")
    elif request.body and whole:
        comparison.differ(f"{at}/body", ABSENT, *describe_body(request.body, headers).values())


def _compare_location(
    comparison: Comparison, wanted: dict[str, Any], origin: str, path: str, at: str
) -> None:
    start, prefix = (
        (wanted["base"], "") if isinstance(wanted["base"], Matcher) else urls.split_base(wanted["base"])
    )
    if start != origin:
        comparison.compare(wanted["base"], origin, f"{at}/base")
    expected = wanted.get("path", Matcher("$any", True))
    rest = path[len(prefix) :]
    if not path.startswith(prefix) or (isinstance(expected, Matcher) and prefix and rest[:1] not in "/"):
        if start == origin or expected != path:
            full = prefix + expected if isinstance(expected, str) else expected
            comparison.differ(f"{at}/path", full, path, f"the base's prefix {prefix} is lost")
    elif isinstance(expected, Matcher):
        comparison.compare(expected, rest, f"{at}/path")
    elif expected != rest and (expected, path) != ("", "/"):
        comparison.differ(f"{at}/path", expected, rest, _spelling_note(expected, rest))


def _spelling_note(expected: str, actual: str) -> str:
    def segments(path: str) -> list[str]:
        return [unquote(segment, errors="surrogateescape") for segment in path.split("/")]

    if segments(expected) == segments(actual):
        return "same meaning, other spelling"
    plus_for_space = segments(expected) == segments(actual.replace("+", " "))
    return "+ is not a space in a path" if plus_for_space else ""


def _compare_fields(comparison: Comparison, expected: Any, actual: dict[str, Any], at: str) -> None:
    """A query or a form: each name is one place, and a list of one is its only value."""
    if isinstance(expected, Matcher) and expected.kind != "$contains":
        comparison.compare(expected, actual, at)
        return
    named = named_members(expected)
    for name, value in named.items():
        if isinstance(value, list) and len(value) < 2:
            value = item_at(value, 0)
        comparison.compare_whole(value, actual.get(name, ABSENT), child(at, name))
    if named is expected:
        for name in sorted(actual.keys() - named.keys()):
            comparison.differ(child(at, name), ABSENT, actual[name])


def _compare_body(
    comparison: Comparison, kind: str, expected: Any, request: Request, case: Case, at: str
) -> None:
    body, headers = request.body, all_headers(request)
    if kind == "base64" and expected == to_base64(body):
        return  # The bytes as they were sent, which holds whether or not their coding can be undone here.
    if not body and kind not in ("form", "text", "base64"):
        comparison.differ(at, expected, ABSENT, "the request has no body")
        return
    try:
        actual = read_as(kind, body, headers, case.scope.ignore_headers, expected)
    except Unreadable as error:
        shown = describe_body(body, headers)
        comparison.differ(at, expected, body if "base64" in shown else next(iter(shown.values())), str(error))
        return
    if kind == "form":
        _compare_fields(comparison, expected, actual, at)
    elif kind != "body_keys":
        comparison.compare(expected, actual, at)
    elif isinstance(actual, dict):
        comparison.compare_whole(
            sorted(expected) if isinstance(expected, list) else expected, sorted(actual), at
        )
    else:
        comparison.differ(at, expected, actual, "not a JSON object")
