"""The report of `parity check` for a terminal. Colours are stripped where it is not one."""

import glob
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from click import style

from ..judge.wire import REPLY_MISFITS
from ..model import jsontext
from ..model.case import Case
from ..model.cause import Cause, Drift
from ..model.pointer import covers, leaves
from ..model.values import Matcher, written
from ..model.verdict import CaseResult, CheckResult, Difference, Verdict
from ..selection import found_in
from .causes import accepted_report, cause_heading, cause_report, counted, partial_report, value_rows
from .text import inert, inert_lines, place, side_by_side

_PLACES = 12
_OUTPUT_LINES = 30
_MARKS = {
    "pass": ("✓", "green"),
    "known": ("~", "yellow"),
    "skipped": ("-", "yellow"),
    "fail": ("✗", "red"),
    "error": ("✗", "red"),
}


def check_report(result: CheckResult, *, verbose: bool = False, options: str = "") -> Iterator[str]:
    """`options` is what the command line needs to find the same contract again."""
    causes, accepted = found_in(result)
    cases = {each.case.name: each for each in result.cases}
    for cause in causes:
        yield from check_cause_report(cause, cases, options, every=bool(result.selected) and not verbose)
        yield ""
    for case in result.cases if verbose else ():
        yield from case_report(case, options=options)
        yield ""
    yield from accepted_report(accepted)
    for cause in accepted if result.selected and not verbose else ():
        yield from every_case(cause, cases)
        yield ""
    yield from partial_report(result.partial)
    yield summary(result)


def check_cause_report(
    cause: Cause, cases: Mapping[str, CaseResult], options: str, *, every: bool = False
) -> Iterator[str]:
    """A cause with its example, or with `every` one of its cases. `cases` are by name."""
    first = cases[cause.drifts[0].case.name]
    is_shared = len(cause.cases) > 1 and all(cases[name].unanimous for name in cause.cases)
    hints = _hints(first, options, f"--cause {inert(cause.id)}" if is_shared else "")
    if every:
        yield cause_heading(cause)
        yield from every_case(cause, cases)
        yield from (f"  {line}" for line in hints)
    else:
        yield from cause_report(cause, [*example(cause, first), *hints], f"parity check{options}")


def example(cause: Cause, result: CaseResult, *, peers: bool = False) -> Iterator[str]:
    """The first place at which the cause shows in its first case."""
    at = cause.drifts[0].difference and cause.drifts[0].difference.at
    drifts = [
        each
        for each in cause.drifts
        if each.case.name == result.case.name and (each.difference and each.difference.at) == at
    ]
    return _drift_report(result, drifts, peers)


def every_case(cause: Cause, cases: Mapping[str, CaseResult], *, peers: bool = False) -> Iterator[str]:
    by_case: dict[str, list[Drift]] = {}
    for drift in cause.drifts:
        by_case.setdefault(drift.case.name, []).append(drift)
    for name, drifts in by_case.items():
        yield from (f"    {line}" for line in _drift_report(cases[name], drifts, peers))


def _drift_report(result: CaseResult, drifts: Sequence[Drift], peers: bool) -> Iterator[str]:
    """A case, with only what these drifts concern."""
    yield f"{inert(result.case.name)}  {location(result.case)}"
    at_fault = {each.sdk: result.verdicts[each.sdk] for each in drifts}
    yield from _messages({name: verdict for name, verdict in at_fault.items() if not verdict.ok})
    places = list(dict.fromkeys(each.difference.at for each in drifts if each.difference))
    for at in places[:_PLACES]:
        yield from value_rows(at, _rows(at, result.verdicts, peers, spelled_out=True))
    yield from _further(places)
    for name, verdict in at_fault.items():
        yield from _output(name, verdict)


def summary(result: CheckResult) -> str:
    counts: Counter[str] = Counter(case.status for case in result.cases)
    words = {
        "pass": "passed",
        "known": "with known drift",
        "skipped": "skipped",
        "fail": "failed",
        "error": "crashed or hung",
    }
    tally = ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])
    skipped = Counter(
        name for case in result.cases for name, each in case.verdicts.items() if each.status == "skipped"
    )
    if skipped:
        tally += f" ({', '.join(f'{count} skipped in {name}' for name, count in skipped.items())})"
    line = inert(f"{counted(len(result.cases), 'operation')} in {', '.join(result.sdks)}: {tally}")
    return style(f"{'✓' if result.ok else '✗'} {line}", fg="green" if result.ok else "red", bold=True)


def without_exchanges(result: CheckResult) -> CheckResult:
    """The result as it would be had the exchanges not been asked for."""

    def brief(verdict: Verdict) -> Verdict:
        return verdict._replace(exchange=None, output="" if verdict.ok else verdict.output)

    cases = [each._replace(verdicts={n: brief(v) for n, v in each.verdicts.items()}) for each in result.cases]
    return result._replace(cases=cases)


def headline(result: CaseResult) -> str:
    """Who fails and where, on one line."""
    failing = {name: verdict for name, verdict in result.verdicts.items() if not verdict.ok}
    causes = (
        f"{name}: {each.message or f'differs at {each.differences[0].at}'}" for name, each in failing.items()
    )
    return inert("; ".join(causes))


def location(case: Case) -> str:
    return style(f"{inert(case.scope.file)}:{case.line}", dim=True)


def place_line(at: str) -> str:
    return f"  {place(at)}  {style(inert(at), dim=True)}"


def differences(verdicts: Mapping[str, Verdict], *, peers: bool = False) -> Iterator[str]:
    """With `peers` there is no contract to quote, so each SDK's own value is shown."""
    yield from _messages(verdicts)
    places = failing_places(verdicts)
    for at in places[:_PLACES]:
        yield place_line(at)
        yield from table(_rows(at, verdicts, peers))
    yield from _further(places)
    for name, verdict in verdicts.items():
        if verdict.exchange is not None:
            yield f"  {style(inert(name), bold=True)} did"
            yield from indented(verdict.exchange)
        yield from _output(name, verdict)


def _further(places: Sequence[str]) -> Iterator[str]:
    if len(places) > _PLACES:
        yield f"  and {len(places) - _PLACES} more places; --json lists them all"


def case_report(result: CaseResult, *, options: str = "") -> Iterator[str]:
    mark, colour = _MARKS[result.status]
    yield f"{style(f'{mark} {inert(result.case.name)}', fg=colour, bold=True)}  {location(result.case)}"
    yield from differences(result.verdicts)
    if not result.ok:
        yield from _hints(result, options)


def _hints(result: CaseResult, options: str, to_update: str = "") -> Iterator[str]:
    """`to_update` selects the cases to record again, if they are more than this one."""
    this = f"-k {inert(shlex.quote(glob.escape(result.case.name)))}"
    notes = {each.note for verdict in result.verdicts.values() for each in verdict.differences}
    if result.unanimous and notes & REPLY_MISFITS:
        yield "  All SDKs agree with each other. If they are right, give the case one reply for each request."
    elif result.unanimous:
        yield "  All SDKs agree with each other, and not with the contract. If they are right, run"
        yield f"  parity record --update{options} {to_update or this}"
    yield style(f"  rerun: parity check{options} {this}", dim=True)


def _messages(verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for name, verdict in verdicts.items():
        if verdict.message:
            label = {"known": "known drift: ", "skipped": "skipped: "}.get(verdict.status, "")
            names.setdefault(label + verdict.message, []).append(name)
    for message, sdks in names.items():
        yield f"  {style(inert(', '.join(sdks)), bold=True)}: {inert(message)}"


def failing_places(verdicts: Mapping[str, Verdict]) -> list[str]:
    failing = [each.at for verdict in verdicts.values() for each in verdict.differences]
    accepted = [each.at for verdict in verdicts.values() for each in verdict.accepted]
    order = {"wire": 0, "error": 1, "result": 2, "waits_ms": 3, "arguments": 4}
    return sorted(dict.fromkeys(failing or accepted), key=lambda at: order[at.split("/")[1]])


def _rows(
    at: str, verdicts: Mapping[str, Verdict], peers: bool, *, spelled_out: bool = False
) -> list[tuple[str, str]]:
    """What each SDK has at a place. With `spelled_out`, one that is right shows the value, not a tick."""
    found: dict[str, Difference] = {}
    for name, verdict in verdicts.items():
        if difference := next(
            (each for each in (*verdict.differences, *verdict.accepted) if each.at == at), None
        ):
            found[name] = difference
    wanted = next(iter(found.values())).expected
    expected, *actual = side_by_side([wanted, *(each.actual for each in found.values())], at)
    texts = dict.fromkeys(verdicts, style("–", dim=True))
    for (name, difference), text in zip(found.items(), actual, strict=True):
        note = "known" if difference in verdicts[name].accepted else difference.note
        texts[name] = style(text, fg="red") + _aside(note)
    right = [name for name, verdict in verdicts.items() if name not in found and was_judged(verdict, at)]
    if peers:
        return list((texts | dict.fromkeys(right, expected)).items())
    if spelled_out and right and not any(isinstance(leaf, Matcher) for _, leaf in leaves(wanted)):
        return list((texts | dict.fromkeys(right, expected + _aside("as expected"))).items())
    return [("expected", expected), *(texts | dict.fromkeys(right, style("✓", fg="green"))).items()]


def _aside(note: str) -> str:
    return style(f"    ({inert(note)})", dim=True) if note else ""


def table(rows: list[tuple[str, str]]) -> Iterator[str]:
    width = max(len(inert(label)) for label, _ in rows)
    return (f"    {inert(label):<{width}}  {text}" for label, text in rows)


def was_judged(verdict: Verdict, at: str) -> bool:
    """Whether no difference at this place means that the SDK has it right."""
    if verdict.status == "skipped":
        return False
    if verdict.status in ("fail", "error") and verdict.message and not verdict.message.startswith('"known"'):
        return False
    others = [each.at for each in (*verdict.differences, *verdict.accepted)]
    if "/error" in others and covers("/result", at):
        return False
    return not any(covers(other, at) or covers(at, other) for other in others)


def _output(name: str, verdict: Verdict) -> Iterator[str]:
    if verdict.output.strip():
        lines = inert_lines(verdict.output)
        yield f"  {style(inert(name), bold=True)} printed"
        if len(lines) > _OUTPUT_LINES:
            yield style("    │ [earlier output left out]", dim=True)
        yield from (f"    │ {line}" for line in lines[-_OUTPUT_LINES:])


def indented(value: Any) -> Iterator[str]:
    return (f"    {inert(line)}" for line in jsontext.pretty(written(value), width=106).split("\n"))
