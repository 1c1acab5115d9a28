"""The report of `parity fuzz`."""

from collections.abc import Iterator
from typing import Any

from click import style

from ..fuzz.findings import Finding, FuzzResult
from ..fuzz.saving import named_operations
from ..model.values import written
from .terminal import location, place_line, table
from .text import inert, side_by_side

_CALLS = 5


def fuzz_report(result: FuzzResult) -> Iterator[str]:
    for finding in result.findings:
        yield from finding_report(finding)
        yield ""
    for warning in result.warnings:
        yield f"{style(f'! {inert(warning.seed.call)}', fg='yellow', bold=True)}  {location(warning.seed)}"
        yield from _changes(warning.changes)
        yield f"  every SDK sends {inert(warning.request)}: {warning.message}"
        yield ""
    count = len(result.findings)
    line = f"{result.tried} cases tried in {inert(', '.join(result.sdks))}: "
    line += f"{count or 'no'} finding{'s' * (count > 1)}"
    if result.warnings:
        line += f", {len(result.warnings)} warning{'s' * (len(result.warnings) > 1)}"
    yield style(f"{'✓' if result.ok else '✗'} {line}", fg="green" if result.ok else "red", bold=True)
    if result.unswept:
        yield f"  {result.unswept} single changes were past the sweep's budget; --time goes on with them."


def _changes(changes: tuple[tuple[str, str], ...]) -> Iterator[str]:
    return (f"  with {inert(where)}: {inert(label)}" for where, label in changes)


def finding_report(finding: Finding) -> Iterator[str]:
    seed = finding.seed
    yield f"{style(f'✗ {inert(seed.call)}', fg='red', bold=True)}  {location(seed)}  likely: {finding.kind}"
    yield from _changes(finding.changes)
    yield place_line(finding.at)
    texts = side_by_side(list(finding.values.values()), finding.at)
    outcomes = [_outcome(finding.observed[name]) for name in finding.values]
    notes = [style(f"    ({inert(each)})", dim=True) if len(set(outcomes)) > 1 else "" for each in outcomes]
    yield from table(
        [(name, text + note) for name, text, note in zip(finding.values, texts, notes, strict=True)]
    )
    if finding.similar:
        others = [call for call in finding.calls if call != seed.call]
        also = f", also in {', '.join(others[:_CALLS])}{', …' * (len(others) > _CALLS)}" if others else ""
        yield style(inert(f"  and {finding.similar} more like it{also}"), dim=True)


def _outcome(exchange: dict[str, Any]) -> str:
    count = len(exchange["wire"])
    ending = f"raises {exchange['error']['type']}" if "error" in exchange else "returns"
    return f"{count or 'no'} request{'s' * (count > 1)}, {ending}"


def fuzz_json(result: FuzzResult) -> dict[str, Any]:
    findings = [
        {
            "call": finding.seed.call,
            "at": finding.at,
            "case": operation,
            "observed": written(finding.observed),
            "kind": finding.kind,
            "changes": [{"place": where, "value": label} for where, label in finding.changes],
            "similar": finding.similar,
            "calls": finding.calls,
        }
        for finding, operation in zip(result.findings, named_operations(result.findings, set()), strict=True)
    ]
    warnings = [
        {
            "call": each.seed.call,
            "message": each.message,
            "request": each.request,
            "changes": [{"place": where, "value": label} for where, label in each.changes],
        }
        for each in result.warnings
    ]
    return {"ok": result.ok, "tried": result.tried, "findings": findings, "warnings": warnings}
