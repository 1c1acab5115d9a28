"""Gives each SDK its verdict on one case."""

from collections.abc import Mapping, Sequence

from ..model import jsontext
from ..model.case import Case, Expectation, Known
from ..model.observation import Observation
from ..model.pointer import covers
from ..model.sdk import Sdk
from ..model.values import ABSENT
from ..model.verdict import CaseResult, Status, Verdict
from .agreement import aligned_results, settle_agreements
from .compare import Comparison, equal
from .errors import compare_error
from .keys import Renamer, UserKeys, note_kept_keys
from .wire import compare_wire

PASS = Verdict("pass")
NOT_RECORDED = "not recorded yet: run `parity record`"


def judge(case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]) -> CaseResult:
    expect = case.expect
    comparisons = compare_all(case, expect, sdks, observed) if expect else {}
    verdicts = {}
    for sdk in sdks:
        seen, comparison = observed[sdk.name], comparisons.get(sdk.name)
        if seen.problem is not None:
            verdict = _troubled(case, seen)
        elif comparison is None or expect is None:
            verdict = Verdict("fail", NOT_RECORDED)
        elif sdk.name in case.known:
            verdict = _with_known(comparison, case.known[sdk.name], _unjudged(expect, seen))
        else:
            verdict = Verdict("fail", "", tuple(comparison.differences)) if comparison.differences else PASS
        verdicts[sdk.name] = verdict if verdict.ok else _explained(verdict, seen)
    return CaseResult(case, verdicts, _unanimous(list(verdicts.values()), observed))


def compare_all(
    case: Case, expect: Expectation, sdks: Sequence[Sdk], observed: Mapping[str, Observation]
) -> dict[str, Comparison]:
    """The differences of each SDK that ran the case to its end."""
    user_keys = UserKeys(case, observed)
    sound = [sdk for sdk in sdks if observed[sdk.name].problem is None]
    if expect.needs_agreement and not expect.result_is_response:
        aligned = aligned_results(case, sound, observed)
        observed = {name: observed[name]._replace(result=result) for name, result in aligned.items()}
    comparisons = {sdk.name: _compare(case, expect, sdk, observed[sdk.name], user_keys) for sdk in sound}
    if expect.needs_agreement:
        settle_agreements(comparisons)
    for sdk in sound:
        comparison = comparisons[sdk.name]
        if comparison.differences and sdk.snake_results and not expect.result_is_response:
            comparison.differences = note_kept_keys(comparison.differences, case, user_keys)
    return comparisons


def _compare(case: Case, expect: Expectation, sdk: Sdk, seen: Observation, user_keys: UserKeys) -> Comparison:
    if expect.result_is_response and case.service is not None:
        expect = expect._replace(result=jsontext.read_body(seen.served[-1]) if seen.served else None)
    comparison = Comparison()
    compare_wire(comparison, expect.wire, seen.requests, case)
    if seen.error is not None or expect.error is not ABSENT:
        renamer = Renamer(case, sdk, user_keys)
        compare_error(comparison, expect.error, seen.error, renamer)
        comparison.differences += renamer.collisions
    expected = None if expect.result is ABSENT and expect.error is ABSENT else expect.result
    if seen.error is not None and expect.error is ABSENT:
        # The error already says why the rest is missing. Items that came before it must still be right.
        partial = isinstance(expected, list) and isinstance(seen.result, list)
        expected = expected[: len(seen.result)] if partial and expected is not None else ABSENT
    result = None if seen.result is ABSENT and expected is None else seen.result
    if expected is not ABSENT and not equal(expected, result):
        renamer = Renamer(case, sdk, user_keys, verbatim=expect.result_is_response)
        comparison.compare(expected, renamer.rename(result, expected, "/result"), "/result")
        comparison.differences += renamer.collisions
    if expect.waits_ms is not ABSENT:
        _compare_waits(comparison, expect, seen)
    return comparison


def _compare_waits(comparison: Comparison, expect: Expectation, seen: Observation) -> None:
    expected, waits = expect.waits_ms, seen.waits_ms
    if waits is None:
        comparison.differ("/waits_ms", expected, ABSENT, "this runner does not report sleeps")
    elif _miscounted(expect, seen) and isinstance(expected, list):
        gaps = min(len(expected), len(waits))
        comparison.compare(expected[:gaps], waits[:gaps], "/waits_ms")
    else:
        comparison.compare(expected, waits, "/waits_ms")


def _miscounted(expect: Expectation, seen: Observation) -> bool:
    return isinstance(expect.wire, list) and len(expect.wire) != len(seen.requests)


def _unjudged(expect: Expectation, seen: Observation) -> list[str]:
    """Places that differ only as a consequence of a reported difference. `known` may name them or not."""
    places = ["/result"] if (seen.error is None) != (expect.error is ABSENT) else []
    return [*places, "/waits_ms"] if _miscounted(expect, seen) else places


def _with_known(comparison: Comparison, known: Known, unjudged: list[str]) -> Verdict:
    accepted = tuple(each for each in comparison.differences if any(covers(at, each.at) for at in known.at))
    others = tuple(each for each in comparison.differences if not any(covers(at, each.at) for at in known.at))
    stale = [
        at
        for at in known.at
        if not any(covers(at, each.at) for each in accepted)
        and not (accepted and any(covers(place, at) for place in unjudged))
    ]
    if stale:
        return Verdict("fail", f'"known" matches nothing at {", ".join(stale)}: remove it', others, accepted)
    return Verdict("fail", "", others, accepted) if others else Verdict("known", known.reason, (), accepted)


def _troubled(case: Case, seen: Observation) -> Verdict:
    assert seen.problem is not None
    status: Status = "error" if seen.problem.kind in ("crash", "hang", "limit") else "fail"
    comparison = Comparison()
    if seen.problem.kind == "runaway" and case.expect and isinstance(case.expect.wire, list):
        compare_wire(comparison, case.expect.wire, seen.requests[: len(case.expect.wire) + 1], case)
    return Verdict(status, seen.problem.message, tuple(comparison.differences))


def _explained(verdict: Verdict, seen: Observation) -> Verdict:
    return verdict._replace(output=seen.output) if seen.output else verdict


def _unanimous(verdicts: list[Verdict], observed: Mapping[str, Observation]) -> bool:
    if len(verdicts) < 2 or any(each.message or not each.differences for each in verdicts):
        return False
    if any(seen.error and not seen.error.own and not seen.requests for seen in observed.values()):
        return False
    first, *others = [
        [[each.at, _without_wording(each.at, each.actual)] for each in verdict.differences]
        for verdict in verdicts
    ]
    return all(equal(first, other) for other in others)


def _without_wording(at: str, actual: object) -> object:
    return (
        [actual.get("status"), actual.get("code")] if at == "/error" and isinstance(actual, dict) else actual
    )
