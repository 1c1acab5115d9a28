"""Decides whether a changed case was fair to try. Whether the SDKs agree on it is for the judge."""

import math
from collections.abc import Sequence

from ..judge import agreement
from ..judge.agreement import Split
from ..judge.credentials import is_credential
from ..model.case import Case
from ..model.observation import Observation, Observed, Origin, Request
from ..model.pointer import child
from ..model.sdk import Sdk
from ..model.values import ABSENT
from .changes import Change
from .hazards import SECOND_ORIGIN

_LIBRARY_TIME_OUTS_MS = {"httpx": 5_000, "aiohttp": 300_000, "fetch": 300_000}
"""The other libraries wait for ever unless they are told otherwise."""


def splits(case: Case, sdks: Sequence[Sdk], observed: Observed, changes: Sequence[Change]) -> list[Split]:
    """The judge's splits, less those that come from the changes and not from the SDKs."""
    rules = {change.hazard.rule for change in changes}
    if changes and not _is_fair(case, list(observed.values()), changes):
        return []
    if "redirect" in rules and not any(seen.problem for seen in observed.values()):
        return _leaks(case, observed)
    found = agreement.splits(case, sdks, observed)
    if "dots" in rules:
        return [split for split in found if not _is_last_slash(split)]
    return found


def _is_fair(case: Case, seen: list[Observation], changes: Sequence[Change]) -> bool:
    rules = {change.hazard.rule for change in changes}
    if "hang" in rules and all(map(sets_no_time_out, seen)):
        return False
    if any(each.problem for each in seen):
        # A service can be asked for more work than fits in the time, and one language is the slower.
        return case.service is None and not all(map(_fails_on_reply, seen))
    if any(change.place[0] != "replies" for change in changes) and any(map(_refuses_arguments, seen)):
        return False
    if "omission" in rules and any(map(_needs_argument, seen)):
        return False
    return "raising" not in rules or len({each.error is None for each in seen}) > 1


def is_taken(observed: Observed, changes: Sequence[Change]) -> bool:
    """Whether every SDK went to work with the changed arguments."""
    seen = observed.values()
    if any(each.problem or (each.error and not each.requests) for each in seen):
        return False
    # A handler may miss an argument only after its first request.
    is_omission = any(change.hazard.rule == "omission" for change in changes)
    return not is_omission or len({each.error is None for each in seen}) == 1


def sets_no_time_out(seen: Observation) -> bool:
    """Whether it waited on a silent server for just as long as its HTTP library does by itself."""
    if seen.problem:
        return seen.problem.kind == "hang"
    held = [request for request in seen.requests if request.held_ms]
    return bool(held) and all(map(_waited_by_default, held))


def _waited_by_default(request: Request) -> bool:
    default = _LIBRARY_TIME_OUTS_MS.get(request.library, math.inf)
    return math.isclose(request.held_ms, default, rel_tol=0.01)  # A library may round its timers.


def _fails_on_reply(seen: Observation) -> bool:
    """It raises, or gives nothing to drain, on which the caller's own loop would raise."""
    failed = seen.problem.kind == "missing" if seen.problem else seen.error is not None
    return failed and bool(seen.requests)


def _refuses_arguments(seen: Observation) -> bool:
    """Whether a signature, or a library's model that stands for one, did not take them."""
    if seen.error is None:
        return False
    by_model = seen.error.origin is Origin.LIBRARY and seen.error.types[0] == "ValidationError"
    return seen.error.origin is Origin.SIGNATURE or (by_model and not seen.requests)


def _needs_argument(seen: Observation) -> bool:
    return seen.error is not None and (not seen.requests or seen.error.origin is not Origin.SDK)


def _is_last_slash(split: Split) -> bool:
    """Libraries resolve a last `..` with or without a slash."""
    return split.at.endswith("/path") and len({str(path).rstrip("/") for path in split.values.values()}) == 1


def _leaks(case: Case, observed: Observed) -> list[Split]:
    """Libraries differ on whether to follow a redirect. What counts is a credential that goes along."""
    keys = [value for name, value in case.config.items() if is_credential(name) and isinstance(value, str)]
    leaked = {
        sdk: {
            name.lower(): value
            for request in seen.requests
            if request.origin.endswith(SECOND_ORIGIN)
            for name, value in request.headers
            if is_credential(name) or any(key and key in value for key in keys)
        }
        for sdk, seen in observed.items()
    }
    return [
        Split(child("/wire/1/headers", name), {sdk: each.get(name, ABSENT) for sdk, each in leaked.items()})
        for name in sorted(set().union(*leaked.values()))
        if not all(name in each for each in leaked.values())
    ]
