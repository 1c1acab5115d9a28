"""The report of `parity record`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from click import style

from ..model import jsontext
from ..record.recorder import Recording, RecordResult
from .json import difference_json, verdict_json
from .terminal import differences, location, place_line, table
from .text import inert, inert_lines, side_by_side


def record_report(result: RecordResult) -> Iterator[str]:
    for each in result.cases:
        if each.status != "unchanged":
            yield from _recording(each)
    for file, names in result.ignore_headers.items():
        yield f"Only headers differ. If each SDK may have its own, put this at the top of {inert(file)}:"
        yield inert(f'  "ignore_headers": {jsontext.dumps(names, spaced=True)},')
        yield ""
    counts = Counter(each.status for each in result.cases)
    tally = ", ".join(
        f"{count} {'not recorded' if status == 'refused' else status}"
        for status, count in sorted(counts.items())
    )
    line = tally or "every operation has an expectation; --update rewrites those that fail"
    yield style(f"{'✓' if result.ok else '✗'} {line}", fg="green" if result.ok else "red", bold=True)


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
    return {"ok": result.ok, "cases": cases}
