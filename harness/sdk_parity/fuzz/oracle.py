"""Decides whether the SDKs disagree in a way that is theirs to mend."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ..judge.agreement import describe_exchanges
from ..judge.compare import Comparison, equal, is_number
from ..judge.credentials import is_credential
from ..model.case import Case
from ..model.names import fold
from ..model.observation import Observation
from ..model.pointer import child, covers, split
from ..model.sdk import Sdk
from ..model.values import ABSENT, Matcher
from .changes import Change
from .hazards import SECOND_ORIGIN

Observed = Mapping[str, Observation]

_ELAPSED = re.compile(r"(?i)duration|elapsed|latency")
_CLOCK_READING = 10**6
"""No time that a case takes is this large, and no date this small."""
_REQUEST = re.compile(r"^/wire/\d+/")
KEPT, RENEWED = "(the same as in request 1)", "(not the same as in request 1)"


class Split(NamedTuple):
    """A place where the SDKs part, and what each has there."""

    at: str
    values: tuple[Any, ...]

    @property
    def is_about_renewal(self) -> bool:
        return self.values[0] in (KEPT, RENEWED)


class Excuses(NamedTuple):
    """The places that an unchanged case takes out of the comparison."""

    known: tuple[str, ...]
    differing: frozenset[str] = frozenset()
    """Where the SDKs part already, in any request."""
    varying: frozenset[str] = frozenset()
    """Where each SDK has a value, but another on each run, in any request."""


def is_blank(value: Any) -> bool:
    return value is ABSENT or value in (None, "", 0)


def in_any_request(at: str) -> str:
    return _REQUEST.sub("/wire/*/", at)


def behaviours(case: Case, sdks: Sequence[Sdk], observed: Observed) -> dict[str, dict[str, Any]]:
    exchanges = describe_exchanges(case, sdks, observed)
    for name, exchange in exchanges.items():
        if problem := observed[name].problem:
            exchange["error"] = {"type": problem.kind, "message": problem.message}
    return exchanges


def _comparable(exchange: dict[str, Any], seen: Observation, codes: Collection[Any]) -> dict[str, Any]:
    """Without what two languages may word differently."""
    wire = []
    for described, request in zip(exchange["wire"], seen.requests, strict=True):
        location = {"base": request.origin, "path": request.target.partition("?")[0]}
        wire.append({"method": None, **location, "query": {}} | described | location)
    value: dict[str, Any] = {"wire": wire}
    if seen.error is None:
        return value | {"result": exchange.get("result"), "waits_ms": seen.waits_ms}
    kept = ("status", "code") if exchange["error"].get("code") in codes else ("status",)
    value["error"] = {name: exchange["error"][name] for name in kept if name in exchange["error"]}
    return value | {"result": exchange.get("result", []), "waits_ms": seen.waits_ms}


def value_at(value: Any, at: str) -> Any:
    for step in split(at):
        if isinstance(value, list):
            value = value[int(step)] if step.isdigit() and int(step) < len(value) else ABSENT
        else:
            value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def places_apart(values: Sequence[dict[str, Any]]) -> list[str]:
    """In the order wire, error, result, waits. What only follows from an earlier difference is left out."""
    sections = ["wire", "error"]
    if len({"error" in each for each in values}) == 1:
        sections.append("result")
    if len({len(each["wire"]) for each in values}) == 1 and all(
        each["waits_ms"] is not None for each in values
    ):
        sections.append("waits_ms")
    comparison = Comparison()
    for section in sections:
        for other in values[1:]:
            comparison.compare(values[0].get(section, ABSENT), other.get(section, ABSENT), f"/{section}")
    places = (
        re.sub(r"^(/wire/\d+/(?:query|form)/[^/]*)/.*", r"\1", each.at) for each in comparison.differences
    )
    return list(dict.fromkeys(places))


def comparables(case: Case, sdks: Sequence[Sdk], observed: Observed) -> list[dict[str, Any]]:
    exchanges = describe_exchanges(case, sdks, observed)
    # A library's own code, such as ECONNRESET, is not the SDK's choice. One that a reply gave is.
    codes = [
        code
        for name, seen in observed.items()
        if seen.error and (code := exchanges[name]["error"].get("code")) is not None
        if seen.error.own or any(f'"{code}"'.encode() in reply.content for reply in case.replies)
    ]
    return [_comparable(each, observed[name], codes) for name, each in exchanges.items()]


def splits(
    case: Case, sdks: Sequence[Sdk], observed: Observed, changes: Sequence[Change] = ()
) -> list[Split]:
    rules = {change.hazard.rule for change in changes}
    seen = list(observed.values())
    troubles = tuple(each.problem.kind if each.problem else ABSENT for each in seen)
    if any(each.problem for each in seen):
        if all(_fails_on_reply(each) for each in seen):
            return []
        # A service can be asked for more work than fits in the time, and one language is the slower.
        return [Split("/error", troubles)] if len(set(troubles)) > 1 and case.service is None else []
    if any(each.error and not each.requests and ("omission" in rules or _is_refusal(each)) for each in seen):
        return []
    # A handler may have sent requests before it comes to the method that refuses.
    if any(each.error and each.error.refused for each in seen) and any(
        change.place[0] != "replies" for change in changes
    ):
        return []
    if "omission" in rules and any(each.error and not each.error.own for each in seen):
        return []
    if "redirect" in rules:
        return _leaks(case, seen)
    values = comparables(case, sdks, observed)
    found = _renewals(values) if len(values[0]["wire"]) > 1 else []
    if all(equal(values[0], other) for other in values[1:]):
        return found
    if "raising" in rules and len({each.error is None for each in seen}) == 1:
        return []
    for at in places_apart(values):
        here = tuple(value_at(value, at) for value in values)
        if at == "/error":
            here = tuple(each.error.types[0] if each.error else ABSENT for each in seen)
        # Libraries resolve a last `..` with or without a slash.
        dots = "dots" in rules and at.endswith("/path") and len({str(path).rstrip("/") for path in here}) == 1
        if not dots and not _is_elapsed_time(case, Split(at, here)):
            found.append(Split(at, here))
    return found


def _is_elapsed_time(case: Case, found: Split) -> bool:
    """Whether it is named like a measured time, and is not one that the case gave by name or by value."""
    name = split(found.at)[-1]
    if not _ELAPSED.search(name) or not all(map(is_number, found.values)):
        return False
    given = [*case.args, *(case.input or {}).values()]
    words = repr([case.args, case.input, case.config, [reply.content for reply in case.replies]])
    far_apart = max(found.values) - min(found.values) > 1
    return fold(name) not in fold(words) and not (far_apart and any(each in given for each in found.values))


def _fails_on_reply(seen: Observation) -> bool:
    """It raises, or gives nothing to drain, on which the caller's own loop would raise."""
    failed = seen.problem.kind == "missing" if seen.problem else seen.error is not None
    return failed and bool(seen.requests)


def _is_refusal(seen: Observation) -> bool:
    """Whether a signature, or the model that stands for one, did not take the arguments."""
    error = seen.error
    return error is not None and (error.refused or (not error.own and error.types[0] == "ValidationError"))


def _leaks(case: Case, seen: list[Observation]) -> list[Split]:
    """Libraries differ on whether to follow a redirect. What counts is a credential that goes along."""
    keys = [
        value
        for name, value in case.config.items()
        if is_credential(name) and isinstance(value, str) and value
    ]
    leaked = [
        {
            name.lower(): value
            for request in each.requests
            if request.origin.endswith(SECOND_ORIGIN)
            for name, value in request.headers
            if is_credential(name) or any(key in value for key in keys)
        }
        for each in seen
    ]
    names = sorted(name for name in set().union(*leaked) if not all(name in each for each in leaked))
    return [
        Split(child("/wire/1/headers", name), tuple(each.get(name, ABSENT) for each in leaked))
        for name in names
    ]


def _renewals(values: list[dict[str, Any]]) -> list[Split]:
    """A random key cannot be compared across SDKs, but whether each keeps its own on a retry can."""
    if any(len(value["wire"]) < 2 for value in values):
        return []
    pairs = [(value["wire"][0]["headers"], value["wire"][1]["headers"]) for value in values]
    found = []
    for name in pairs[0][0]:
        if all(name in first and name in second for first, second in pairs):
            kept = tuple(KEPT if first[name] == second[name] else RENEWED for first, second in pairs)
            if len(set(kept)) > 1:
                found.append(Split(child("/wire/1/headers", name), kept))
    return found


def unexcused(found: list[Split], excuses: Excuses) -> list[Split]:
    return [each for each in found if not _is_excused(each, excuses)]


def _is_excused(found: Split, excuses: Excuses) -> bool:
    if any(covers(place, found.at) for place in excuses.known):
        return True
    at = in_any_request(found.at)
    if found.is_about_renewal:
        return False
    if any(covers(place, at) for place in excuses.differing):
        return True
    return any(covers(place, at) for place in excuses.varying) and not any(_blanks(found.values))


def _blanks(values: tuple[Any, ...]) -> list[bool]:
    """Which SDKs have nothing. Beside a small number, 0 is only another number."""
    small = any(is_number(value) and 0 < abs(value) < _CLOCK_READING for value in values)
    return [is_blank(value) and not (small and is_number(value)) for value in values]


def confirmed(first: list[Split], second: list[Split]) -> list[Split]:
    """The splits that a second run shows again, and that are not down to a value that varies."""
    again = {(each.at, each.is_about_renewal): each.values for each in second}
    return [each for each in first if _holds(each, again.get((each.at, each.is_about_renewal)))]


def _holds(first: Split, values: tuple[Any, ...] | None) -> bool:
    if values is None:
        return False
    if equal(list(first.values), list(values)):
        return True
    if first.at.startswith("/waits_ms/"):  # Jitter moves a wait, but not this far.
        return all(max(waits) > 3 * min(waits) + 1500 for waits in (first.values, values))
    return any(_blanks(values)) and _blanks(values) == _blanks(first.values)


def steady(first: Any, second: Any) -> Any:
    """The value with `$any` wherever a second run gave another, so that a report is the same every time."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: steady(item, second.get(key, ABSENT)) for key, item in first.items()}
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return list(map(steady, first, second))
    return first if equal(first, second) else Matcher("$any", True)
