"""Groups differences by what is wrong, in whichever method and request."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..model.cause import Cause, Drift
from ..model.values import Matcher
from ..model.verdict import CaseResult, Difference, Verdict
from .consequences import faults_of
from .faults import Fault, gist
from .known import UNPINNED
from .verdicts import NOT_RECORDED

_AGREE = Matcher("$agree", True)
_LABEL = 28


class Named(NamedTuple):
    id: str
    summary: str


def make_id(label: str, *identity: object) -> str:
    """Words to know it by, then a digest of all that sets it apart."""
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:6]
    words = "-".join(re.findall("[a-z0-9]+", label.lower()))[:_LABEL].strip("-")
    return f"{words or 'cause'}-{digest}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def sentence(sdks: Sequence[str], words: str) -> str:
    return f"{sdks[0]} {words}" if len(sdks) == 1 else f"each of {listed(sdks)} {words}"


def causes_of(results: Iterable[CaseResult]) -> list[Cause]:
    """The causes of all that is red. The one with the most cases comes first."""
    red = (result for result in results if not result.ok)
    return _grouped(
        (name, drift) for result in red for name, drift, accepted in _named(result) if not accepted
    )


def accepted_of(results: Iterable[CaseResult]) -> list[Cause]:
    known = (each for each in results if any(verdict.accepted for verdict in each.verdicts.values()))
    return _grouped((name, drift) for result in known for name, drift, accepted in _named(result) if accepted)


def cause_id(result: CaseResult, sdk: str, difference: Difference | None) -> str:
    """That of one of a verdict's differences, or with None of its message."""
    own = [(name, drift.difference) for name, drift, _ in _named(result) if drift.sdk == sdk]
    at = difference.at if difference else None
    at_place = [(name, each) for name, each in own if (each.at if each else None) == at] or own
    return next((name for name, each in at_place if each is difference), at_place[0][0]).id


def _grouped(found: Iterable[tuple[Named, Drift]]) -> list[Cause]:
    groups: dict[str, tuple[str, list[Drift]]] = {}
    for name, drift in found:
        groups.setdefault(name.id, (name.summary, []))[1].append(drift)
    causes = [
        Cause(
            key,
            summary,
            tuple(dict.fromkeys(each.sdk for each in drifts)),
            tuple(dict.fromkeys(each.case.name for each in drifts)),
            tuple(drifts),
            drifts[0].difference.reason if drifts[0].difference else "",
        )
        for key, (summary, drifts) in groups.items()
    ]
    return sorted(causes, key=lambda cause: -len(cause.cases))


def _named(result: CaseResult) -> Iterator[tuple[Named, Drift, bool]]:
    """Each drift of a case with its cause, and whether it is accepted. No other case has a say."""
    found = [each for sdk in result.verdicts for each in _faults(result, sdk)]
    sharing: dict[tuple[str, ...], dict[str, None]] = {}
    for fault, drift, _ in found:
        sharing.setdefault(fault.key, {})[drift.sdk] = None
    for fault, drift, accepted in found:
        sdks = list(sharing[fault.key])
        summary = sentence(sdks, fault.words)
        if drift.difference and drift.difference.expected == _AGREE and sdks[1:]:
            summary = f"{listed(sdks)} disagree: {sdks[1] if len(sdks) == 2 else 'one'} {fault.words}"
        elif fault.slug == "not-recorded":
            summary = f"the case has no expectation for {listed(sdks)}: run `parity record`"
        yield Named(make_id(f"{fault.slug} {fault.name}", fault.key, sorted(sdks)), summary), drift, accepted


def _faults(result: CaseResult, sdk: str) -> Iterator[tuple[Fault, Drift, bool]]:
    case, verdict = result.case, result.verdicts[sdk]
    whole = (
        _of_message(result, verdict)
        if not verdict.ok and (verdict.message or not verdict.differences)
        else None
    )
    if whole and (verdict.stale or not verdict.differences):
        yield whole, Drift(case, sdk, None), False
    for accepted, differences in ((False, verdict.differences), (True, verdict.accepted)):
        faults = faults_of(case, [_against_others(result, each) for each in differences])
        if verdict.message == UNPINNED:
            faults = [each._replace(words=f'{each.words}, and "known" pins no value') for each in faults]
        elif whole and not verdict.stale and not accepted:
            faults = [whole] * len(faults)
        for fault, each in zip(faults, differences, strict=True):
            yield fault, Drift(case, sdk, each), accepted


def _against_others(result: CaseResult, difference: Difference) -> Difference:
    """Where the SDKs only have to agree, the first two values show how they part."""
    if difference.expected != _AGREE:
        return difference
    values = [
        each.actual
        for verdict in result.verdicts.values()
        for each in (*verdict.differences, *verdict.accepted)
        if each.at == difference.at
    ]
    other = next((value for value in values if value != values[0]), values[0])
    return difference._replace(expected=values[0], actual=other) if values[1:] else difference


def _of_message(result: CaseResult, verdict: Verdict) -> Fault:
    if verdict.message == NOT_RECORDED:
        return Fault("not-recorded", "has no expectation")
    if verdict.stale:
        return Fault("stale-known", 'no longer has drift that "known" lists')
    line = verdict.message.partition("\n")[0]
    if verdict.status == "error":
        # A limit or an exit code tells two troubles apart. The length of a time-out does not.
        slug = "hang" if line.startswith("timed out") else "crash"
        return Fault(slug, f"did not finish: {line}", detail="" if slug == "hang" else line)
    call = result.case.call
    if call in line:
        return Fault("cannot-call", f"cannot call {call}", name=call)
    return Fault("failed", f"failed: {line}", detail=gist(line, 8))
