"""All that the SDKs did in one case, read in the words of `expect`."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from ..model.case import Case
from ..model.observation import Observation, Outcome
from ..model.sdk import Sdk
from ..model.values import ABSENT, Value
from .conventions import conventional
from .errors import describe_error
from .reading import Reader, Reading, read_alike
from .timeline import as_felt, between_requests, in_order, span, waits_of
from .wire import describe_request

_NOTHING = Outcome()


class Exchange:
    """What one SDK did."""

    def __init__(self, case: Case, sdk: Sdk, seen: Observation) -> None:
        self.case = case
        self.sdk = sdk
        self.seen = seen = as_felt(seen)
        self.requests = in_order(seen.requests, case)
        self.outcome = seen.outcomes[0] if seen.outcomes else _NOTHING
        self.error = self.outcome.error and conventional(self.outcome.error, sdk.conventions)
        self.waits = waits_of(seen)
        self.reader = Reader(case, sdk, seen)
        self.reading = Reading(ABSENT)
        """Its result, once that has been read by the contract or beside the other SDKs."""

    @cached_property
    def wire(self) -> list[Value]:
        return [describe_request(request, self.case) for request in self.requests]

    def described(self) -> dict[str, Value]:
        described: dict[str, Value] = {"wire": self.wire}
        if self.reading.value is not ABSENT:
            described["result"] = self.reading.value
        if self.seen.bounds is not None:
            low, high = (self._at_a_bound(each) for each in self.seen.bounds)
            described = {name: span(part, low[name], high[name]) for name, part in described.items()}
        if self.error is not None:
            described["error"] = describe_error(self.error)
        if self.waits and (gaps := between_requests(self.waits)):
            described["waits_ms"] = gaps
        return described

    def _at_a_bound(self, seen: Observation) -> dict[str, Value]:
        bound = Exchange(self.case, self.sdk, seen)
        result = bound.reader.read(bound.outcome.result, self.reading.value, "/result")
        return {"wire": bound.wire, "result": result.value}


def read_results_alike(exchanges: Sequence[Exchange]) -> None:
    readings = read_alike({each.reader: each.outcome.result for each in exchanges}, "/result")
    for each in exchanges:
        each.reading = readings[each.sdk.name]


def exchanges_of(case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]) -> list[Exchange]:
    exchanges = [Exchange(case, sdk, observed[sdk.name]) for sdk in sdks]
    read_results_alike(exchanges)
    return exchanges


def describe_exchanges(
    case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]
) -> dict[str, dict[str, Value]]:
    return {each.sdk.name: each.described() for each in exchanges_of(case, sdks, observed)}
