"""Runs the contract's cases as they are, to learn what each already does."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..gate import Gate
from ..judge import agreement
from ..judge.agreement import Split
from ..judge.compare import differing, equal
from ..judge.credentials import is_credential
from ..judge.exchanges import describe_exchanges
from ..judge.headers import all_headers, counted
from ..judge.verdicts import judge
from ..model.case import Case
from ..model.observation import Observation, Observed
from ..model.pointer import covers, leaves, value_at
from ..model.sdk import Sdk
from ..model.values import ABSENT, Matcher, Value
from . import ids
from .causes import Blame, blames, stronger

_REQUEST = re.compile(r"^/wire/\d+/")


class Seed(NamedTuple):
    """A case that the changes start from."""

    case: Case
    observed: Observed
    drift: list[Split]
    """Where the SDKs part on the unchanged case, although the contract does not accept it."""
    known: list[Split]
    pinned: dict[str, list[str]]
    """For the place of each of those, the SDKs whose value is pinned."""
    differing: dict[Blame, list[Split]]
    """How they part, accepted or not."""
    waived: frozenset[str]
    """The places, in any request, where the contract lets them part."""
    id_places: frozenset[str]
    route: Hashable
    """Equal for cases that seem to take the same way through the SDK."""
    results: dict[str, Value]
    gives_bytes: bool
    header_names: tuple[str, ...]
    header_values: frozenset[str]
    camel_input: bool
    """The harness renames the keys of its `input` for some SDK."""

    @property
    def requests(self) -> int:
        return max(len(seen.requests) for seen in self.observed.values())

    def explains(self, split: Split) -> bool:
        """Whether a split of a changed case is at a place where the SDKs need not agree."""
        at = _in_any_request(split.at)
        if any(covers(place, at) for place in self.waived):
            return True
        is_blank = any(value in (ABSENT, None, "") for value in split.values.values())
        return at in self.id_places and not is_blank and not ids.is_renewal(split)

    def has(self, blame: Blame, splits: Sequence[Split]) -> bool:
        """Whether the unchanged case has this fault too. An unexplained one must keep its wrong value."""
        for own, before in self.differing.items():
            if stronger(own, blame):
                return True
            if own.key == blame.key:
                values = [(sdk, each.values.get(sdk, ABSENT)) for each in before for sdk in self._wrong(each)]
                kept = any(equal(value, splits[0].values.get(sdk, ABSENT)) for sdk, value in values)
                return kept or blame.fault.reach != "unexplained"
        return False

    def _wrong(self, split: Split) -> Iterable[str]:
        return self.pinned.get(split.at) or split.values


def run_seeds(gate: Gate, cases: Sequence[Case]) -> list[Seed]:
    runs = [observed for _, observed in gate.observe([*cases, *(case._replace(turn=1) for case in cases)])]
    seeds = []
    for case, *both in zip(cases, runs, runs[len(cases) :], strict=False):
        first, second = (
            {sdk: seen for sdk, seen in run.items() if not case.leaves_out(both[0][sdk])} for run in both
        )
        if len(first) > 1:
            seeds.append(_seed(gate, case, first, second))
    # A client may build its headers from its settings although the call sends nothing.
    sent = frozenset().union(*(seed.header_values for seed in seeds))
    return [
        seed if seed.requests else seed._replace(header_values=frozenset(_header_settings(seed.case, sent)))
        for seed in seeds
    ]


def sdks_in(gate: Gate, observed: Observed) -> list[Sdk]:
    """All but those for which the case's method is an intended gap."""
    return [sdk for sdk in gate.sdks if sdk.name in observed]


def _seed(gate: Gate, case: Case, first: Observed, second: Observed) -> Seed:
    sdks = sdks_in(gate, first)
    bare = case._replace(expect=None, known={})
    runs = [agreement.splits(bare, sdks, observed) for observed in (first, second)]
    runs = [[*found, *ids.renewals(found)] for found in runs]
    apart = ids.lasting(runs)
    passes = bool(apart) and case.expect is not None and judge(case, sdks, first).ok
    known = [split for split in apart if _is_known(case, split, passes)]
    results = [each.get("result", ABSENT) for each in describe_exchanges(bare, sdks, first).values()]
    headers = [
        counted(all_headers(request), request.library, ())
        for seen in first.values()
        for request in seen.requests[:3]
    ]
    return Seed(
        case=bare,
        observed=first,
        drift=[] if passes else [split for split in apart if split not in known],
        known=known,
        pinned={split.at: list(_pins(case, split)) for split in known},
        differing=blames(bare, apart),
        waived=_places(split for split in apart if _is_waived(case, split, passes)),
        id_places=_places(each[0] for each in ids.by_place(runs) if ids.is_id(each)),
        route=_route(bare, first[sdks[0].name], results[0]),
        results=dict(zip(first, results, strict=True)),
        gives_bytes=any(isinstance(value, bytes) for _, value in leaves(results)),
        header_names=tuple(sorted(set(headers[0]).intersection(*headers))) if headers else (),
        header_values=frozenset(value for each in headers for value in each.values()),
        camel_input=any(sdk.camel_input and case.call not in gate.pool.handlers[sdk.name] for sdk in sdks),
    )


def _pins(case: Case, split: Split) -> dict[str, Value]:
    return {
        sdk: value_at(pin, split.at.removeprefix(at))
        for sdk, entry in case.known.items()
        for at, pin in entry.at.items()
        if entry.pinned and covers(at, split.at)
    }


def _is_known(case: Case, split: Split, passes: bool) -> bool:
    """Whether `known` pins this place, to what the SDKs have there."""
    pins = _pins(case, split)
    holds = not any(differing(pin, split.values.get(sdk, ABSENT)) for sdk, pin in pins.items())
    return bool(pins) and (passes or holds)


def _is_waived(case: Case, split: Split, passes: bool) -> bool:
    """Whether a matcher, in the expectation or as a pin, lets the SDKs have values of their own."""
    pins = _pins(case, split).values()
    return passes and all(isinstance(pin, Matcher) for pin in pins)


def _route(case: Case, seen: Observation, result: Value) -> Hashable:
    shape = tuple(sorted(result)) if isinstance(result, dict) else type(result).__name__
    wire = tuple((each.method, each.target.count("/"), bool(each.body)) for each in seen.requests[:2])
    replies = tuple((reply.status, reply.chunks is None) for reply in case.replies[:2])
    return case.drain, wire, replies, None if seen.error else shape


def _header_settings(case: Case, sent: frozenset[str]) -> Iterator[str]:
    for name, value in case.config.items():
        if isinstance(value, str) and (any(value in each for each in sent) if sent else is_credential(name)):
            yield value


def _places(splits: Iterable[Split]) -> frozenset[str]:
    return frozenset(_in_any_request(split.at) for split in splits)


def _in_any_request(at: str) -> str:
    return _REQUEST.sub("/wire/*/", at)
