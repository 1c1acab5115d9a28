"""Runs the contract's cases as they are, to learn what each already does."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..gate import Gate
from ..judge import agreement
from ..judge.agreement import Split
from ..judge.compare import differing
from ..judge.credentials import is_credential
from ..judge.exchanges import describe_exchanges
from ..judge.headers import all_headers, counted
from ..judge.verdicts import judge
from ..model.case import Case
from ..model.observation import Observation
from ..model.pointer import covers, leaves, value_at
from ..model.values import ABSENT, Value
from . import ids
from .oracle import Observed

_REQUEST = re.compile(r"^/wire/\d+/")


class Seed(NamedTuple):
    """A case that the changes start from."""

    case: Case
    observed: Observed
    drift: list[Split]
    """Where the SDKs part on the unchanged case, although the contract does not accept it."""
    known: list[Split]
    differing: frozenset[str]
    """The places where they part, accepted or not, in any request."""
    id_places: frozenset[str]
    route: Hashable
    """Equal for cases that seem to take the same way through the SDK."""
    gives_bytes: bool
    header_names: tuple[str, ...]
    header_values: frozenset[str]
    camel_input: bool
    """The harness renames the keys of its `input` for some SDK."""

    @property
    def requests(self) -> int:
        return max(len(seen.requests) for seen in self.observed.values())

    def explains(self, split: Split) -> bool:
        """Whether a split of a changed case is only what the unchanged one has."""
        at = _in_any_request(split.at)
        if any(covers(place, at) for place in self.differing):
            return True
        is_blank = any(value in (ABSENT, None, "") for value in split.values.values())
        return at in self.id_places and not is_blank and not ids.is_renewal(split)


def run_seeds(gate: Gate, cases: Sequence[Case]) -> list[Seed]:
    runs = [observed for _, observed in gate.observe([*cases, *(case._replace(turn=1) for case in cases)])]
    seeds = [_seed(gate, *each) for each in zip(cases, runs, runs[len(cases) :], strict=False)]
    # A client may build its headers from its settings although the call sends nothing.
    sent = frozenset().union(*(seed.header_values for seed in seeds))
    return [
        seed if seed.requests else seed._replace(header_values=frozenset(_header_settings(seed.case, sent)))
        for seed in seeds
    ]


def _seed(gate: Gate, case: Case, first: Observed, second: Observed) -> Seed:
    bare = case._replace(expect=None, known={})
    runs = [agreement.splits(bare, gate.sdks, observed) for observed in (first, second)]
    runs = [[*found, *ids.renewals(found)] for found in runs]
    apart = ids.lasting(runs)
    passes = bool(apart) and case.expect is not None and judge(case, gate.sdks, first).ok
    known = [split for split in apart if _is_known(case, split, passes)]
    results = [each.get("result", ABSENT) for each in describe_exchanges(bare, gate.sdks, first).values()]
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
        differing=_places(apart),
        id_places=_places(each[0] for each in ids.by_place(runs) if ids.is_id(each)),
        route=_route(bare, first[gate.sdks[0].name], results[0]),
        gives_bytes=any(isinstance(value, bytes) for _, value in leaves(results)),
        header_names=tuple(sorted(set(headers[0]).intersection(*headers))) if headers else (),
        header_values=frozenset(value for each in headers for value in each.values()),
        camel_input=any(
            sdk.camel_input and case.call not in gate.pool.handlers[sdk.name] for sdk in gate.sdks
        ),
    )


def _is_known(case: Case, split: Split, passes: bool) -> bool:
    """Whether `known` pins this place, to what the SDKs have there."""
    pins = [
        (value_at(pin, split.at.removeprefix(at)), split.values.get(sdk, ABSENT))
        for sdk, entry in case.known.items()
        for at, pin in entry.at.items()
        if entry.pinned and covers(at, split.at)
    ]
    return bool(pins) and (passes or not any(differing(pin, value) for pin, value in pins))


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
