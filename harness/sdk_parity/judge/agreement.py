"""Compares SDKs with each other, where no expectation decides."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..model.case import Case
from ..model.observation import Observation
from ..model.sdk import Sdk
from ..model.values import ABSENT, Matcher
from .compare import Comparison, equal
from .errors import describe_error
from .keys import Renamer, UserKeys
from .wire import describe_request


def aligned_results(case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]) -> dict[str, Any]:
    """Each SDK's result in one spelling: that of the first SDK whose keys stay as they are, if any."""
    user_keys = UserKeys(case, observed)
    results: dict[str, Any] = {}
    model: Any = ABSENT
    for sdk in sorted(sdks, key=lambda sdk: (sdk.absent_is_null, sdk.snake_results)):
        renamer, result = Renamer(case, sdk, user_keys), observed[sdk.name].result
        renamed = renamer.rename(result, model, "/result")
        results[sdk.name] = result if renamer.collisions else renamed
        model = renamed if model is ABSENT else model
    return {sdk.name: results[sdk.name] for sdk in sdks}


def describe_exchanges(
    case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]
) -> dict[str, dict[str, Any]]:
    """All that each SDK did, in the words of `expect`."""
    exchanges = {}
    for name, result in aligned_results(case, sdks, observed).items():
        seen = observed[name]
        exchange: dict[str, Any] = {"wire": [describe_request(request, case) for request in seen.requests]}
        if seen.error is not None:
            exchange["error"] = describe_error(seen.error)
        if result is not ABSENT:
            exchange["result"] = result
        if seen.waits_ms:
            exchange["waits_ms"] = seen.waits_ms
        exchanges[name] = exchange
    return exchanges


def majority(values: Sequence[Any]) -> Any:
    """The value that more than half of them have; a matcher that nothing equals if there is none."""
    for value in values:
        if 2 * sum(equal(value, other) for other in values) > len(values):
            return value
    return Matcher("$agree", True)


def settle_agreements(comparisons: Mapping[str, Comparison]) -> None:
    """At each `$agree`, gives a difference to every SDK outside the majority."""
    for at in dict.fromkeys(at for each in comparisons.values() for at in each.to_agree):
        values = [each.to_agree.get(at, ABSENT) for each in comparisons.values()]
        common = majority(values)
        for comparison, value in zip(comparisons.values(), values, strict=True):
            if value is ABSENT:
                continue
            if not isinstance(common, Matcher):
                comparison.compare(common, value, at)
                continue
            # With no majority all fail, each at the places where it parts from another.
            found: dict[str, Any] = {}
            for other in values:
                pair = Comparison()
                pair.compare(other, value, at)
                found |= {each.at: each.actual for each in pair.differences}
            for place, actual in found.items():
                comparison.differ(place, common, actual, "the SDKs do not agree")
