"""Gives each SDK its verdict on one case."""

from collections.abc import Mapping, Sequence

from ..model import jsontext
from ..model.case import Case, Expectation
from ..model.observation import Observation, Problem
from ..model.pointer import leaves, value_at
from ..model.sdk import PLAIN, Sdk
from ..model.values import ABSENT, Matcher, Span, Value
from ..model.verdict import CaseResult, Status, Verdict
from .agreement import splits
from .compare import Comparison, accepts
from .conventions import is_idiom
from .errors import compare_error
from .exchanges import Exchange, read_results_alike
from .known import with_known
from .timeline import between_requests
from .unsaid import unsaid_differences
from .wire import compare_wire

PASS = Verdict("pass")
NOT_RECORDED = "not recorded yet: run `parity record`"


def judge(case: Case, sdks: Sequence[Sdk], observed: Mapping[str, Observation]) -> CaseResult:
    expect = case.expect
    exchanges = [Exchange(case, sdk, observed[sdk.name]) for sdk in sdks]
    sound = [each for each in exchanges if each.seen.problem is None]
    verdicts = _compared(case, expect, sound) if expect and sound else {}
    for exchange in exchanges:
        name, seen = exchange.sdk.name, exchange.seen
        if case.leaves_out(seen) and (sound or len(sdks) == 1):
            verdicts[name] = Verdict("skipped", case.gap)
        elif seen.problem is not None:
            verdicts[name] = _troubled(case, seen, seen.problem)
        elif exchange.reading.unreadable:
            verdicts[name] = Verdict("error", exchange.reading.unreadable)
        elif expect is None:
            verdicts[name] = Verdict("fail", NOT_RECORDED)
        if seen.output and not verdicts[name].ok:
            verdicts[name] = verdicts[name]._replace(output=seen.output)
    ordered = {sdk.name: verdicts[sdk.name] for sdk in sdks}
    all_differ = len(sdks) > 1 and all(each.differences and not each.message for each in ordered.values())
    broken = any(each.error and each.error.is_breakdown for each in exchanges)
    return CaseResult(case, ordered, all_differ and not broken and not splits(case, sdks, observed))


def _compared(case: Case, expect: Expectation, exchanges: list[Exchange]) -> dict[str, Verdict]:
    _read_results(expect, exchanges)
    comparisons = {each.sdk.name: _compare(expect, each) for each in exchanges}
    unsaid = unsaid_differences(case, expect, exchanges, comparisons)
    verdicts = {}
    for exchange in exchanges:
        name = exchange.sdk.name
        stated, other = comparisons[name].differences, unsaid[name]
        if (conventions := exchange.sdk.conventions) != PLAIN:
            stated, other = ([d for d in each if not is_idiom(conventions, d)] for each in (stated, other))
        if name in case.known:
            verdicts[name] = with_known(case.known[name], exchange, stated, other)
        else:
            verdicts[name] = Verdict("fail", "", (*stated, *other)) if stated or other else PASS
    return verdicts


def _expected_result(expect: Expectation, exchange: Exchange) -> Value:
    if expect.result_is_response and exchange.case.service is not None:
        served = exchange.seen.served
        return jsontext.read_body(served[-1]) if served else None
    return None if expect.result is ABSENT and expect.error is ABSENT else expect.result


def _read_results(expect: Expectation, exchanges: list[Exchange]) -> None:
    """Where the contract leaves a part of the result to the SDKs, they are its model as well."""
    is_open = expect.result is ABSENT and expect.error is not ABSENT
    if is_open or (expect.needs_agreement and not expect.result_is_response):
        read_results_alike(exchanges)
        for each in exchanges:
            spelled = each.reader.read(each.reading.value, expect.result, "/result")  # type: ignore[arg-type]
            each.reading = each.reading._replace(value=spelled.value)
        return
    for each in exchanges:
        model = _expected_result(expect, each)
        each.reading = each.reader.read(
            each.outcome.result, model, "/result", verbatim=expect.result_is_response
        )


def _compare(expect: Expectation, exchange: Exchange) -> Comparison:
    comparison = Comparison()
    compare_wire(comparison, expect.wire, exchange.requests, exchange.case)
    compare_error(comparison, expect.error, exchange.error, exchange.reader)
    expected, result = _expected_result(expect, exchange), exchange.reading.value
    if exchange.error is not None and expect.error is ABSENT:
        # The error already says why the rest is missing. Items that came before it must still be right.
        partial = isinstance(expected, list) and isinstance(result, list)
        expected = expected[: len(result)] if partial else ABSENT  # type: ignore[index, arg-type]
    elif result is ABSENT:
        result = [] if isinstance(expected, list) and exchange.error else None
    if expected is not ABSENT:
        comparison.compare(expected, result, "/result")
    comparison.differences += exchange.reading.collisions
    if expect.waits_ms is not ABSENT:
        _compare_waits(comparison, expect, exchange)
    if expect.jitter:
        _compare_jitter(comparison, expect, exchange)
    return comparison


def _compare_waits(comparison: Comparison, expect: Expectation, exchange: Exchange) -> None:
    expected = expect.waits_ms
    if exchange.waits is None:
        comparison.differ("/waits_ms", expected, ABSENT, "this runner does not report sleeps")
        return
    waits = between_requests(exchange.waits)
    if isinstance(expected, list) and isinstance(expect.wire, list):
        # Another number of requests is a difference already.
        expected, waits = expected[: len(waits)], waits[: len(expected)]
    comparison.compare(expected, waits, "/waits_ms")


def _compare_jitter(comparison: Comparison, expect: Expectation, exchange: Exchange) -> None:
    described, failing = exchange.described(), {each.at for each in comparison.differences}
    for at, expected in leaves(expect.parts):
        if isinstance(expected, Matcher) and expected.kind == "$between" and at not in failing:
            actual = value_at(described, at)
            spans = isinstance(actual, Span) and actual.reaches(*expected.operand)
            if actual is not ABSENT and not (spans and accepts(expected, actual)):
                comparison.differ(at, expected, actual, "its jitter does not span this range")


def _troubled(case: Case, seen: Observation, problem: Problem) -> Verdict:
    status: Status = "error" if problem.kind in ("crash", "hang", "limit") else "fail"
    comparison = Comparison()
    if problem.kind == "runaway" and case.expect and isinstance(case.expect.wire, list):
        compare_wire(comparison, case.expect.wire, seen.requests[: len(case.expect.wire) + 1], case)
    return Verdict(status, problem.message, tuple(comparison.differences))
