"""Runs the contract's cases as they are, to learn what each already does."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..gate import CLOCK_STEP_MS, Gate
from ..judge.credentials import is_credential
from ..judge.headers import all_headers, counted
from ..judge.verdicts import judge
from ..model.case import Case
from ..model.values import ABSENT
from . import oracle
from .oracle import Excuses, Observed, Split
from .runs import Runs


class Seed(NamedTuple):
    case: Case
    observed: Observed
    splits: list[Split]
    """Where the SDKs part on the unchanged case."""
    accepted: bool
    """The contract has an expectation, and all SDKs meet it."""
    excuses: Excuses
    header_names: tuple[str, ...]
    header_values: frozenset[str]
    camel_input: bool
    """The harness renames the keys of its `input` for some SDK."""

    @property
    def requests(self) -> int:
        return max(len(seen.requests) for seen in self.observed.values())

    @property
    def is_sound(self) -> bool:
        """It gets as far as a request or a result, and costs no real time."""
        slow = any(reply.delay_ms or reply.fault == "hang" for reply in self.case.replies)
        return not slow and not any(seen.problem for seen in self.observed.values())

    @property
    def is_refused(self) -> bool:
        return any(seen.error and not seen.requests for seen in self.observed.values())

    @property
    def route(self) -> tuple[Any, ...]:
        """Equal for cases that seem to take the same way through the SDK."""
        seen = next(iter(self.observed.values()))
        keys = tuple(sorted(seen.result)) if isinstance(seen.result, dict) else type(seen.result).__name__
        wire = tuple((each.method, each.target.count("/"), bool(each.body)) for each in seen.requests[:2])
        replies = tuple((reply.status, reply.chunks is None) for reply in self.case.replies[:2])
        return (
            self.case.call,
            self.case.drain,
            wire,
            replies,
            seen.error is None and seen.result is not ABSENT and keys,
        )


def plant(gate: Gate, runs: Runs, cases: Sequence[Case]) -> list[Seed]:
    observed = runs.in_full([*cases, *(case._replace(clock_ms=CLOCK_STEP_MS) for case in cases)])
    seeds = [
        _seed(gate, case, observed[index], observed[index + len(cases)]) for index, case in enumerate(cases)
    ]
    # A client may build its headers from its settings although the call sends nothing.
    sent = frozenset().union(*(seed.header_values for seed in seeds))
    return [
        seed if seed.requests else seed._replace(header_values=frozenset(_header_settings(seed.case, sent)))
        for seed in seeds
    ]


def _header_settings(case: Case, sent: frozenset[str]) -> Iterator[str]:
    for name, value in case.config.items():
        if isinstance(value, str) and (any(value in each for each in sent) if sent else is_credential(name)):
            yield value


def _seed(gate: Gate, case: Case, first: Observed, second: Observed) -> Seed:
    runs = [oracle.splits(case, gate.sdks, observed) for observed in (first, second)]
    splits = oracle.confirmed(*runs)
    places = {each.at for found in runs for each in found}
    varying = set()
    if not any(seen.problem for observed in (first, second) for seen in observed.values()):
        one, two = (oracle.comparables(case, gate.sdks, each) for each in (first, second))
        for pair in zip(one, two, strict=True):
            places.update(oracle.places_apart(pair))
        varying = {
            at
            for at in places - {each.at for each in splits}
            if not any(oracle.is_blank(oracle.value_at(value, at)) for value in (*one, *two))
        }
    headers = [
        counted(all_headers(request), request.library, ())
        for seen in first.values()
        for request in seen.requests[:3]
    ]
    return Seed(
        case=case._replace(expect=None, known={}),
        observed=first,
        splits=splits,
        accepted=case.expect is not None and judge(case, gate.sdks, first).ok,
        excuses=Excuses(
            known=tuple(at for entry in case.known.values() for at in entry.at),
            differing=_in_any_request(places - varying),
            varying=_in_any_request(varying),
        ),
        header_names=tuple(sorted(set(headers[0]).intersection(*headers))) if headers else (),
        header_values=frozenset(value for each in headers for value in each.values()),
        camel_input=any(
            sdk.camel_input and case.call not in gate.pool.handlers[sdk.name] for sdk in gate.sdks
        ),
    )


def _in_any_request(places: set[str]) -> frozenset[str]:
    # Jitter in one wait says nothing about a wait that a changed reply asks for.
    return frozenset(oracle.in_any_request(at) for at in places if not at.startswith("/waits_ms"))
