"""Tells whether an id is new for each call, from a case that makes its call twice on one client."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..model.case import Case
from ..model.observation import Observation, Request
from ..model.pointer import value_at
from ..model.sdk import Sdk
from ..model.values import ABSENT, Value
from ..model.verdict import Difference
from .compare import equal
from .exchanges import Exchange


def twice(case: Case, observed: Mapping[str, Observation]) -> Case:
    """The case with two rounds, and replies for both."""
    used = Counter(request.reply for request in next(iter(observed.values())).requests)
    replies = [
        reply._replace(repeat=reply.repeat or used[index] or 1) for index, reply in enumerate(case.replies)
    ]
    return case._replace(rounds=2, replies=(*replies, *replies), expect=None)


def values_at(places: Iterable[str], case: Case, sdk: Sdk, seen: Observation) -> dict[str, Value]:
    exchange = Exchange(case._replace(scope=case.scope._replace(ignore_headers=())), sdk, seen)
    model = case.expect.result if case.expect else ABSENT
    exchange.reading = exchange.reader.read(exchange.outcome.result, model, "/result")
    described = exchange.described()
    return {at: value_at(described, at) for at in places}


def renewed(
    places: Iterable[str], case: Case, sdk: Sdk, once: Observation, doubled: Observation
) -> dict[str, bool]:
    """For each place that both rounds have: whether the second has another value there."""
    count = len(once.requests)
    if doubled.problem or len(doubled.outcomes) < 2:
        return {}
    first, later = doubled.requests[:count], doubled.requests[count:]
    # A client may skip a request the second time, as for a token. Its place then has nothing to compare.
    second = later if len(later) == count else [_again(each, later) for each in first]
    rounds = (
        once._replace(
            requests=[
                each._replace(reply=old.reply) for each, old in zip(requests, once.requests, strict=False)
            ],
            outcomes=[outcome],
            bounds=None,
        )
        for requests, outcome in zip((first, second), doubled.outcomes, strict=False)
    )
    one, two = (values_at(places, case, sdk, each) for each in rounds)
    return {at: not equal(one[at], two[at]) for at in one if one[at] is not ABSENT and two[at] is not ABSENT}


def _again(request: Request, later: list[Request]) -> Request:
    same = (each for each in later if (each.method, each.target) == (request.method, request.target))
    return next(same, request._replace(target="", headers=[], body=b""))


def stale_ids(case: Case, sdk: Sdk, once: Observation, doubled: Observation) -> list[Difference]:
    places = case.expect.fresh if case.expect else ()
    note = "a second call on one client gives the same value"
    return [
        Difference(f"{at}/$fresh", True, False, note)
        for at, is_new in renewed(places, case, sdk, once, doubled).items()
        if not is_new
    ]
