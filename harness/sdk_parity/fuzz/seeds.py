"""Runs the contract's cases as they are, to learn what each already does."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..gate import CLOCK_STEP_MS, Gate
from ..judge.headers import all_headers, counted
from ..judge.verdicts import judge
from ..model.case import Case
from ..model.values import ABSENT
from . import oracle
from .oracle import Observed, Split


class Seed(NamedTuple):
    case: Case
    observed: Observed
    splits: list[Split]
    """Where the SDKs part on the unchanged case."""
    accepted: bool
    """The contract has an expectation, and all SDKs meet it."""
    excused: frozenset[str]
    known: tuple[str, ...]
    header_names: tuple[str, ...]
    header_values: frozenset[str]
    camel_input: bool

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


def plant(gate: Gate, cases: Sequence[Case]) -> Iterator[Seed]:
    firsts = list(gate.pool.run(cases))
    seconds = list(gate.pool.run(case._replace(clock_ms=CLOCK_STEP_MS) for case in cases))
    for (case, first), (_, second) in zip(firsts, seconds, strict=True):
        runs = [oracle.splits(case, gate.sdks, observed, ()) for observed in (first, second)]
        places = {each.at for found in runs for each in found}
        if not any(seen.problem for observed in (first, second) for seen in observed.values()):
            for pair in zip(
                *(oracle.comparables(case, gate.sdks, each) for each in (first, second)), strict=True
            ):
                places.update(oracle.places_apart(pair))
        headers = [
            counted(all_headers(request), request.library, ())
            for seen in first.values()
            for request in seen.requests[:3]
        ]
        yield Seed(
            case=case._replace(expect=None, known={}),
            observed=first,
            splits=oracle.confirmed(*runs),
            accepted=case.expect is not None and judge(case, gate.sdks, first).ok,
            # Jitter in one wait says nothing about a wait that a changed reply asks for.
            excused=frozenset(oracle.in_any_request(at) for at in places if not at.startswith("/waits_ms")),
            known=tuple(at for entry in case.known.values() for at in entry.at),
            header_names=tuple(sorted(set(headers[0]).intersection(*headers))) if headers else (),
            header_values=frozenset(value for each in headers for value in each.values()),
            camel_input=any(sdk.camel_input for sdk in gate.sdks),
        )
