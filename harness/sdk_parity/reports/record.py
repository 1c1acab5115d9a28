"""The report of `parity record`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from click import style

from ..model import jsontext
from ..model.cause import Cause
from ..record.recorder import Recording, RecordResult
from .causes import accepted_report, cause_heading, cause_report, partial_report
from .json import causes_json, difference_json, verdict_json
from .terminal import differences, every_case, example, location, place_line, table
from .text import inert, inert_lines, side_by_side


def record_report(result: RecordResult, *, verbose: bool = False, options: str = "") -> Iterator[str]:
    """A case whose earlier text was changed is always listed, with the changes."""
    for cause in result.causes:
        yield from record_cause_report(cause, result, options, every=bool(result.selected) and not verbose)
        yield ""
    for each in result.cases:
        if verbose or each.changes or each.status == "updated":
            yield from _recording(each)
    for file, names in result.ignore_headers.items():
        yield f"Only headers differ. If each SDK may have its own, put this at the top of {inert(file)}:"
        yield inert(f'  "ignore_headers": {jsontext.dumps(names, spaced=True)},')
        yield ""
    yield from accepted_report(result.accepted)
    yield from partial_report(result.partial)
    counts = Counter(each.status for each in result.cases)
    tally = ", ".join(
        f"{count} {'not recorded' if status == 'refused' else status}"
        for status, count in sorted(counts.items())
    )
    line = tally or "every operation has an expectation; --update rewrites those that fail"
    yield style(f"{'✓' if result.ok else '✗'} {line}", fg="green" if result.ok else "red", bold=True)


def record_cause_report(
    cause: Cause, result: RecordResult, options: str, *, every: bool = False
) -> Iterator[str]:
    """A cause with its example, or with `every` one of its cases."""
    names = set(cause.cases)
    refusals = {each.case.name: each for each in result.cases if each.case.name in names}
    judged = {name: each.judged for name, each in refusals.items() if each.judged}
    first = refusals[cause.cases[0]]
    if every:
        yield cause_heading(cause)
        if cause.sdks:
            yield from every_case(cause, judged, peers=True)
        else:
            yield from (f"    {line}" for each in refusals.values() for line in _with_reason(each))
        return
    if cause.sdks:
        why = f"  not recorded: {inert_lines(first.reason)[0]}"
        lines = [*example(cause, judged[first.case.name], peers=True), why]
    else:
        lines = _with_reason(first)
    yield from cause_report(cause, lines, f"parity record{options}")


def _with_reason(refusal: Recording) -> list[str]:
    reason = inert_lines(f"not recorded: {refusal.reason}")
    return [f"{inert(refusal.case.name)}  {location(refusal.case)}", *(f"  {line}" for line in reason)]


def _recording(recording: Recording) -> Iterator[str]:
    name, where = inert(recording.case.name), location(recording.case)
    if recording.status != "refused":
        yield f"{style(f'✓ {name}', fg='green', bold=True)}  {where}  {recording.status}"
        for change in recording.changes:
            old, new = side_by_side([change.expected, change.actual], change.at)
            yield place_line(change.at)
            yield from table([("was", old), ("now", new)])
        return
    first, *rest = inert_lines(recording.reason)
    yield f"{style(f'✗ {name}', fg='red', bold=True)}  {where}  not recorded: {first}"
    yield from (f"    {line}" for line in rest)
    if recording.judged is not None:
        yield from differences(recording.judged.verdicts, peers=True)
    yield ""


def record_json(result: RecordResult) -> dict[str, Any]:
    cases = [
        {
            "name": each.case.name,
            "file": each.case.scope.file,
            "line": each.case.line,
            "status": each.status,
            "message": each.reason,
            "changes": list(map(difference_json, each.changes)),
            "verdicts": {name: verdict_json(v) for name, v in each.judged.verdicts.items()}
            if each.judged
            else {},
        }
        for each in result.cases
    ]
    causes = causes_json(result.causes, result.accepted)
    return {"ok": result.ok, "partial": result.partial, **causes, "cases": cases}
