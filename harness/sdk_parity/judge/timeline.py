"""Reads what a caller feels from the moments and the manner of an SDK's requests."""

import itertools
from collections.abc import Sequence

from ..model.case import Case
from ..model.observation import Observation, Request, Sent
from ..model.values import Span, Value
from .bodies import after_file
from .compare import Comparison, is_number
from .wire import compare_wire


def as_felt(seen: Observation) -> Observation:
    """A request that the caller waited for and gave up on was in the call, though its connection lives on."""
    if not seen.done_ms:
        return seen
    requests = [
        each._replace(sent=Sent.IN_THE_CALL, held_ms=min(each.held_ms, seen.done_ms - each.at_ms))
        if each.held_ms and each.at_ms is not None and each.at_ms < seen.done_ms
        else each
        for each in seen.requests
    ]
    return seen._replace(requests=requests)


def waits_of(seen: Observation) -> dict[str, Value] | None:
    """The waits before the first request, between requests by index, and after the last. None if unknown."""
    waits = _waits(seen)
    if waits is None or seen.bounds is None:
        return waits
    low, high = (_waits(each) or {} for each in seen.bounds)
    return {key: span(wait, low.get(key), high.get(key)) for key, wait in waits.items()}


def _waits(seen: Observation) -> dict[str, Value] | None:
    times = sorted((each.at_ms, each.held_ms) for each in seen.requests if each.at_ms is not None)
    if seen.done_ms is None or len(times) < len(seen.requests):
        return None
    waits = {"first": times[0][0]} if times else {}
    for index, ((start, held), (following, _)) in enumerate(itertools.pairwise(times)):
        waits[str(index)] = max(following - start - held, 0)
    ends = [start + held for start, held in times if start <= seen.done_ms]
    waits["last"] = max(seen.done_ms - max(ends, default=0), 0)
    return {key: _whole(wait) for key, wait in waits.items()}


def _whole(number: float) -> float:
    return int(number) if number == int(number) else number


def between_requests(waits: dict[str, Value]) -> list[Value]:
    return [wait for key, wait in waits.items() if key.isdecimal()]


def span(value: Value, low: Value, high: Value) -> Value:
    """The value, with a `Span` for each number that the lowest and the highest draws move."""
    if isinstance(value, dict) and isinstance(low, dict) and isinstance(high, dict):
        return {key: span(item, low.get(key), high.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(low, list) and isinstance(high, list):
        return list(map(span, value, low, high)) if len(value) == len(low) == len(high) else value
    sample, one, other = map(_number, (value, low, high))
    if sample is None or one is None or other is None or one == other:
        return value
    bounds = sorted(_whole(round(each, 6)) for each in (one, other))
    return Span(bounds[0], bounds[1], value if isinstance(value, int | str) else sample)


def _number(value: Value) -> float | None:
    """A query and a header hold their numbers as text."""
    is_text = isinstance(value, str) and len(value) < 20 and value.replace(".", "", 1).isdecimal()
    return float(value) if is_text or is_number(value) else None  # type: ignore[arg-type]


def has_waited(seen: Observation) -> bool:
    return bool(seen.done_ms) or any(request.at_ms for request in seen.requests)


def request_facts(requests: Sequence[Request], case: Case) -> dict[str, Value]:
    facts: dict[str, Value] = {}
    for index, request in enumerate(requests):
        at = f"/wire/{index}"
        if request.sent is not None:
            facts[f"{at}/sent"] = request.sent.value
        if request.proxy is not None:
            facts[f"{at}/proxy"] = request.proxy
        if request.verified is not None:
            facts[f"{at}/verified"] = request.verified
        reply = None if request.reply is None else case.replies[request.reply]
        if reply and request.sent == Sent.IN_THE_CALL and (reply.delay_ms or reply.fault == "hang"):
            facts[f"{at}/timeout_ms"] = _whole(request.held_ms)
        if (names := after_file(request)) is not None:
            facts[f"{at}/after_file"] = ", ".join(names)
    return facts


def in_order(requests: list[Request], case: Case) -> list[Request]:
    """Requests that `when` has answered may come in any order, so they are put in the contract's."""
    if not any(reply.when for reply in case.replies):
        return requests
    slots = [
        index
        for index, each in enumerate(requests)
        if each.reply is not None and case.replies[each.reply].when
    ]
    left = sorted((requests[index] for index in slots), key=lambda each: (each.reply, each.target, each.body))
    ordered, expected = list(requests), case.expected_requests
    for index in slots:
        wanted = expected[index] if index < len(expected) else None
        fitting = (each for each in left if not _misfits(wanted, each, case))
        ordered[index] = next(fitting, None) or min(left, key=lambda each: _misfits(wanted, each, case))
        left.remove(ordered[index])
    return ordered


def _misfits(wanted: Value, request: Request, case: Case) -> int:
    if wanted is None:
        return 0
    comparison = Comparison()
    compare_wire(comparison, [wanted], [request], case._replace(replies=()))
    return len(comparison.differences)
