"""Drafts a case's `expect` from what the SDKs did."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..judge.agreement import idioms
from ..judge.bodies import Unreadable, read_as
from ..judge.compare import equal, item_at
from ..judge.exchanges import Exchange, exchanges_of
from ..judge.freshness import renewed
from ..judge.headers import all_headers, counted
from ..judge.secrets import Masker
from ..model.case import BODY_KINDS, Case
from ..model.observation import Request
from ..model.pointer import covers, split
from ..model.sdk import Sdk
from ..model.values import ABSENT, Matcher, Value, named_members
from .errors import draft_errors
from .generalise import Generaliser
from .sampling import Evidence
from .spelling import spelled


class Draft(NamedTuple):
    expect: dict[str, Any]
    """As a contract spells it."""
    unlike: dict[str, str]
    """For each varying place where the SDKs mean different things: how."""


def draft_expect(case: Case, sdks: Sequence[Sdk], evidence: Evidence, masker: Masker) -> Draft:
    """Where the SDKs differ it follows the majority, else the first of them, and so fails the others."""
    old = case.expect.parts if case.expect else {}
    sdks = [sdk for sdk in sdks if not case.leaves_out(evidence.runs[0][sdk.name])]
    idiomatic = idioms(case, sdks, evidence.runs[0])
    runs = [exchanges_of(case, sdks, observed) for observed in evidence.all_runs]
    samples = [_samples(case, exchanges, old) for exchanges in runs]
    generaliser = Generaliser(
        masker, len(evidence.runs), lambda name, at: (name, at) in idiomatic or is_excused(case, name, at)
    )
    expect = generaliser.generalise({sdk.name: [each[sdk.name] for each in samples] for sdk in sdks}, old)
    waits = expect.pop("waits_ms", [])
    if isinstance(expect["wire"], list) and isinstance(waits, list):
        waits = waits[: max(len(expect["wire"]) - 1, 0)]
    if waits and (waits != [0] * len(expect["wire"][1:]) or "waits_ms" in old or case.finding):
        expect["waits_ms"] = waits
    if "error" in expect and expect.get("result") == []:
        del expect["result"]
    if generaliser.has_jitter:
        expect["jitter"] = True
    if fresh := _fresh(case, sdks, evidence, generaliser):
        expect["fresh"] = fresh
    if also := _left_out(runs, masker):
        expect["also"] = also
    trusted = [each for exchanges in runs for each in exchanges if each.sdk.name not in case.known]
    return Draft(spelled(expect, case, trusted or runs[0]), generaliser.unlike)


def is_excused(case: Case, sdk: str, at: str) -> bool:
    """Whether `known` covers the place, or the difference from which one there would follow."""
    places = list(case.known[sdk].at) if sdk in case.known else []
    if "/error" in places:
        places += ["/result", "/waits_ms"]
    if any(split(place)[0] == "wire" and place.count("/") <= 2 for place in places):
        places.append("/waits_ms")
    return any(covers(place, at) for place in places)


def _samples(case: Case, exchanges: Sequence[Exchange], old: Mapping[str, Value]) -> dict[str, Value]:
    """What each SDK did in one run, in the terms that the old expectation chose."""
    excused = [name for name in case.known if is_excused(case, name, "/error/type")]
    errors = draft_errors(exchanges, named_members(old.get("error")), excused)
    olds = old["wire"] if isinstance(old.get("wire"), list) else []
    samples: dict[str, Value] = {}
    for exchange in exchanges:
        sample: dict[str, Any] = exchange.described()
        requests = enumerate(zip(exchange.requests, sample["wire"], strict=True))
        sample["wire"] = [_request(case, *each, item_at(olds, index)) for index, each in requests]  # type: ignore[arg-type]
        if exchange.error is not None:
            sample["error"] = errors[exchange.sdk.name]
        if any(each.waits is None for each in exchanges):
            sample.pop("waits_ms", None)
        samples[exchange.sdk.name] = sample
    return samples


def _request(case: Case, request: Request, described: Any, old: Any) -> dict[str, Any]:
    """Described in the terms that the old expectation chose, where it still can be."""
    old = named_members(old)
    headers = all_headers(request)
    # Where content-type is ignored, that is for requests with no body. A body's own is still worth checking.
    named = {*(old["headers"] if isinstance(old.get("headers"), dict) else ())}
    named |= {"content-type"} if request.body else set()
    wider = counted(headers, request.library, case.scope.ignore_headers, named)
    described = described | {"headers": wider | described["headers"]}
    kind = next((kind for kind in BODY_KINDS if kind in old), None)
    if kind and kind not in described and request.body:
        with contextlib.suppress(Unreadable):
            body = read_as(kind, request.body, headers, case.scope.ignore_headers, old[kind])
            if kind != "body_keys" or isinstance(body, dict):
                described = {key: value for key, value in described.items() if key not in BODY_KINDS}
                described[kind] = sorted(body) if kind == "body_keys" else body
    return dict(described)


def _fresh(case: Case, sdks: Sequence[Sdk], evidence: Evidence, generaliser: Generaliser) -> list[str]:
    """The ids that a second call on one client renews."""
    if evidence.doubled is None:
        return []
    places: dict[str, list[bool]] = {}
    for sdk in sdks:
        once, doubled = evidence.runs[0][sdk.name], evidence.doubled[sdk.name]
        for at, is_new in renewed(generaliser.ids, case, sdk, once, doubled).items():
            if not is_excused(case, sdk.name, at) and not is_excused(case, sdk.name, f"{at}/$fresh"):
                places.setdefault(at, []).append(is_new)
    for at, news in places.items():
        if len(set(news)) > 1:
            generaliser.unlike.setdefault(
                at, "it is new for each call in one SDK, and for each client in another"
            )
    return [at for at, news in places.items() if any(news)]


def _left_out(runs: Sequence[Sequence[Exchange]], masker: Masker) -> dict[str, Value]:
    """Data that every SDK has beside a stream's items, so that none may lose it. An id there is waived."""
    also: dict[str, Value] = {}
    for at, value in runs[0][0].reading.left_out.items():
        columns = [[each.reading.left_out.get(at, ABSENT) for each in sdk] for sdk in zip(*runs, strict=True)]
        if all(not equal(column[0], column[-1]) for column in columns):
            also[at] = Matcher("$any", True)
        elif all(equal(value, other) for column in columns for other in column):
            is_data = isinstance(value, dict) or runs[0][0].reader.replies.hold(value)  # type: ignore[arg-type]
            if value and is_data and not at.endswith("/$key") and equal(value, masker.at(at, value)):
                also[at] = value
    return also
