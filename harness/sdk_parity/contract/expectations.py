"""Reads the `expect` of an operation."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..model import jsontext, urls
from ..model.case import BASES, BODY_KINDS, Expectation, Reply
from ..model.errors import suggest
from ..model.pointer import value_at
from ..model.schema import Invalid
from ..model.values import ABSENT, Matcher, native, to_base64
from . import markers
from .replies import at_most_one

_SHAPES: dict[str, tuple[type | tuple[type, ...], str]] = {
    **dict.fromkeys(("method", "base", "path", "text", "base64"), (str, "a string")),
    **dict.fromkeys(("query", "form", "parts"), (dict, "an object")),
    "headers": ((str, dict), "an object, a header set's name"),
    "body_keys": (list, "a list of strings"),
}

HeaderSets = Mapping[str, Mapping[str, Any]]


def read_headers(headers: Any) -> Any:
    """Expected headers, with their names in lower case."""
    if isinstance(headers, Matcher):
        return Matcher("$contains", read_headers(headers.operand)) if headers.kind == "$contains" else headers
    if not isinstance(headers, dict):
        raise Invalid((), "a header set must be an object or a matcher.")
    lowered: dict[str, Any] = {}
    for name, value in headers.items():
        if name.lower() in lowered:
            raise Invalid((name,), f'the header "{name}" is repeated. Join its values with ", ".')
        if not isinstance(value, str | Matcher):
            raise Invalid((name,), f'the header "{name}" must be a string or a matcher.')
        lowered[name.lower()] = value
    return lowered


def read_expectation(
    written: dict[str, Any],
    config: dict[str, Any],
    replies: tuple[Reply, ...] | None,
    sets: HeaderSets,
    marked: bool,
) -> Expectation:
    """`marked` says that matchers may occur, so that the many cases without any are not searched."""
    expect = markers.expected(written)
    result = expect.get("result", ABSENT)
    from_response = at_most_one(expect, ("result", "result_from")) == "result_from"
    if from_response and replies is not None:  # What a service answers is known only after the run.
        result = _last_body(replies)
    wire = expect.get("wire", [])
    if isinstance(wire, dict) or (isinstance(wire, Matcher) and wire.kind == "$contains"):
        wire = [_request(wire, config, sets, ("wire",))]
    elif isinstance(wire, list):
        wire = [_request(request, config, sets, ("wire", index)) for index, request in enumerate(wire)]
    error, waits = expect.get("error", ABSENT), expect.get("waits_ms", ABSENT)
    if isinstance(error, Matcher) and error.kind == "$contains":
        error = error.operand
    if error == {} or not (error is ABSENT or isinstance(error, dict | Matcher)):
        raise Invalid(("error",), '"error" must name at least one field.')
    if isinstance(waits, list) and isinstance(wire, list) and len(waits) != max(len(wire) - 1, 0):
        cause = f'"waits_ms" needs one entry for each gap between requests: {max(len(wire) - 1, 0)}.'
        raise Invalid(("waits_ms",), cause)
    also = expect.get("also", {})
    matchers = markers.matchers_in([wire, result, error, waits]) if marked else []
    if matchers:
        _check_labels(matchers)
    agree = any(matcher.kind == "$agree" for matcher in matchers)
    fresh, jitter = tuple(expect.get("fresh", ())), expect.get("jitter", False)
    expectation = Expectation(wire, result, from_response, error, waits, agree, also, fresh, jitter)
    for index, at in enumerate(fresh):
        if not isinstance(value_at(expectation.parts, at), Matcher):
            raise Invalid(("fresh", index), f'"fresh" names {at}, and the expectation has no matcher there.')
    return expectation


def _check_labels(matchers: list[Matcher]) -> None:
    for label, count in Counter(each.label for each in matchers if each.kind == "$same").items():
        if count == 1:
            raise Invalid((), f'the "$same" label "{label}" is used only once, so it checks nothing.')


def _last_body(replies: tuple[Reply, ...]) -> Any:
    if not replies or replies[-1].fault:
        raise Invalid(("result_from",), '"result_from" needs a last reply that arrives whole.')
    return jsontext.read_body(replies[-1].content)


def _request(request: Any, config: dict[str, Any], sets: HeaderSets, place: tuple[str | int, ...]) -> Any:
    try:
        if not isinstance(request, Matcher):
            return _whole_request(request, config, sets)
        if request.kind != "$contains":
            return request
        whole = _whole_request({"method": "", "path": ""} | request.operand, config, sets)
        named = {*request.operand, "base", *(["query"] if whole["query"] else [])}
        return Matcher("$contains", {key: value for key, value in whole.items() if key in named})
    except Invalid as invalid:
        raise invalid.under(*place) from None


def _check_shapes(request: dict[str, Any]) -> None:
    """The schema does not see through a `$literal` or a native value."""
    for key, (kinds, words) in _SHAPES.items():
        if key not in request or isinstance(value := request[key], Matcher):
            continue
        if not isinstance(value, kinds) or (kinds is list and not all(type(v) is str for v in request[key])):
            raise Invalid((key,), f'"{key}" must be {words} or a matcher.')


def _whole_request(request: dict[str, Any], config: dict[str, Any], sets: HeaderSets) -> dict[str, Any]:
    _check_shapes(request)
    path, query = request["path"], request.get("query", {})
    if isinstance(path, str) and "?" in path:
        if "query" in request:
            raise Invalid(("query",), 'the query is written twice: here and in "path".')
        path, _, text = path.partition("?")
        query = urls.parse_query(text)
    whole = {
        "method": request["method"],
        "base": _base(request.get("base", "gateway"), config),
        "path": path,
        "query": query,
        "headers": _headers(request.get("headers", {}), sets),
    }
    kind = at_most_one(request, BODY_KINDS)
    if kind == "base64" and isinstance(request[kind], str):
        try:
            whole[kind] = to_base64(native("$bytes", request[kind]))
        except ValueError as error:
            raise Invalid((kind,), f"not valid base64: {error}.") from None
    elif kind and (kind != "body_keys" or request[kind] != []):
        whole[kind] = request[kind]
    return whole


def _headers(headers: Any, sets: HeaderSets) -> Any:
    if not isinstance(headers, str):
        try:
            return read_headers(headers)
        except Invalid as invalid:
            raise invalid.under("headers") from None
    if headers not in sets:
        raise Invalid(("headers",), f'unknown header set "{headers}".{suggest(headers, sets)}')
    return sets[headers]


def _base(base: Any, config: dict[str, Any]) -> Any:
    if isinstance(base, Matcher):
        return base
    url = config.get(BASES[base]) if base in BASES else base
    try:
        return "".join(urls.split_base(url))
    except (TypeError, ValueError):
        if base in BASES:
            cause = f'this request needs an http or https URL in config.{BASES[base]}, or one as its "base".'
        else:
            cause = f'"base" must be "gateway", "control" or an http or https URL, not "{base}".'
        raise Invalid(("base",), cause) from None
