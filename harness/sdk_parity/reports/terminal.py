"""The report of `parity check` for a terminal. Colours are stripped where it is not one."""

import glob
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from click import style

from ..judge.wire import REPLY_MISFITS
from ..model import jsontext
from ..model.case import Case
from ..model.pointer import covers
from ..model.values import written
from ..model.verdict import CaseResult, CheckResult, Difference, Verdict
from .text import inert, inert_lines, place, side_by_side

_PLACES = 12
_OUTPUT_LINES = 30
_MARKS = {"pass": ("✓", "green"), "known": ("~", "yellow"), "fail": ("✗", "red"), "error": ("✗", "red")}


def check_report(result: CheckResult, *, verbose: bool = False, options: str = "") -> Iterator[str]:
    """`options` is what the command line needs to find the same contract again."""
    for case in result.cases:
        if verbose or not case.ok:
            yield from case_report(case, options=options)
            yield ""
    yield summary(result)


def summary(result: CheckResult) -> str:
    counts = Counter(case.status for case in result.cases)
    words = {"pass": "passed", "known": "with known drift", "fail": "failed", "error": "crashed or hung"}
    tally = ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])  # type: ignore[index]
    total = len(result.cases)
    line = f"{total} operation{'' if total == 1 else 's'} in {inert(', '.join(result.sdks))}: {tally}"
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
        yield from _difference(at, verdicts, peers)
    if len(places) > _PLACES:
        yield f"  and {len(places) - _PLACES} more places; --json lists them all"
    for name, verdict in verdicts.items():
        yield from _details(name, verdict)


def case_report(result: CaseResult, *, options: str = "") -> Iterator[str]:
    mark, colour = _MARKS[result.status]
    yield f"{style(f'{mark} {inert(result.case.name)}', fg=colour, bold=True)}  {location(result.case)}"
    yield from differences(result.verdicts)
    if result.ok:
        return
    pattern = inert(shlex.quote(glob.escape(result.case.name)))
    notes = {each.note for verdict in result.verdicts.values() for each in verdict.differences}
    if result.unanimous and notes & REPLY_MISFITS:
        yield "  All SDKs agree with each other. If they are right, give the case one reply for each request."
    elif result.unanimous:
        yield "  All SDKs agree with each other, and not with the contract. If they are right, run"
        yield f"  parity record --update{options} -k {pattern}"
    yield style(f"  rerun: parity check{options} -k {pattern}", dim=True)


def _messages(verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for name, verdict in verdicts.items():
        if verdict.message:
            label = "known drift: " if verdict.status == "known" else ""
            names.setdefault(label + verdict.message, []).append(name)
    for message, sdks in names.items():
        yield f"  {style(inert(', '.join(sdks)), bold=True)}: {inert(message)}"


def failing_places(verdicts: Mapping[str, Verdict]) -> list[str]:
    failing = [each.at for verdict in verdicts.values() for each in verdict.differences]
    accepted = [each.at for verdict in verdicts.values() for each in verdict.accepted]
    order = {"wire": 0, "error": 1, "result": 2, "waits_ms": 3, "arguments": 4}
    return sorted(dict.fromkeys(failing or accepted), key=lambda at: order[at.split("/")[1]])


def _difference(at: str, verdicts: Mapping[str, Verdict], peers: bool) -> Iterator[str]:
    found: dict[str, Difference] = {}
    for name, verdict in verdicts.items():
        if difference := next(
            (each for each in (*verdict.differences, *verdict.accepted) if each.at == at), None
        ):
            found[name] = difference
    expected, *actual = side_by_side(
        [next(iter(found.values())).expected, *(d.actual for d in found.values())], at
    )
    shown = dict(zip(found, actual, strict=True))
    agreed = expected if peers else style("✓", fg="green")
    rows = [] if peers else [("expected", expected)]
    for name, verdict in verdicts.items():
        if name in found:
            note = "known" if found[name] in verdict.accepted else found[name].note
            rows.append(
                (
                    name,
                    style(shown[name], fg="red") + (style(f"    ({inert(note)})", dim=True) if note else ""),
                )
            )
        else:
            rows.append((name, agreed if was_judged(verdict, at) else style("–", dim=True)))
    yield place_line(at)
    yield from table(rows)


def table(rows: list[tuple[str, str]]) -> Iterator[str]:
    width = max(len(inert(label)) for label, _ in rows)
    return (f"    {inert(label):<{width}}  {text}" for label, text in rows)


def was_judged(verdict: Verdict, at: str) -> bool:
    """Whether no difference at this place means that the SDK has it right."""
    if verdict.status in ("fail", "error") and verdict.message and not verdict.message.startswith('"known"'):
        return False
    others = [each.at for each in (*verdict.differences, *verdict.accepted)]
    if "/error" in others and covers("/result", at):
        return False
    return not any(covers(other, at) or covers(at, other) for other in others)


def _details(name: str, verdict: Verdict) -> Iterator[str]:
    if verdict.exchange is not None:
        yield f"  {style(inert(name), bold=True)} did"
        yield from indented(verdict.exchange)
    if verdict.output.strip():
        lines = inert_lines(verdict.output)
        yield f"  {style(inert(name), bold=True)} printed"
        if len(lines) > _OUTPUT_LINES:
            yield style("    │ [earlier output left out]", dim=True)
        yield from (f"    │ {line}" for line in lines[-_OUTPUT_LINES:])


def indented(value: Any) -> Iterator[str]:
    return (f"    {inert(line)}" for line in jsontext.pretty(written(value), width=106).split("\n"))
