"""The report of `parity fuzz`."""

from collections.abc import Iterator, Sequence
from typing import Any

from click import style

from ..fuzz.findings import Finding, FuzzResult
from ..fuzz.saving import named_operations
from ..fuzz.warnings import SharedFault
from ..model.cause import Cause
from ..model.values import written
from .causes import accepted_report, cause_json, cause_report, counted, partial_report
from .terminal import location, place_line, table
from .text import inert, side_by_side

_CALLS = 5


def fuzz_report(result: FuzzResult, *, options: str = "", verbose: bool = False) -> Iterator[str]:
    for cause in result.causes:
        yield from fuzz_cause_report(result, cause, options)
        yield ""
    for finding in result.findings if verbose or result.selected else ():
        yield from finding_report(finding)
        yield ""
    if result.stale:
        yield style(
            "✗ accepted causes that no longer show: run `parity accept fuzz --prune`", fg="red", bold=True
        )
        yield from (f"    {inert(each)}" for each in result.stale)
        yield ""
    yield from accepted_report(result.accepted)
    yield from _warnings(result.warnings, verbose=verbose)
    yield from partial_report(result.partial)
    line = f"{result.tried} cases tried in {inert(', '.join(result.sdks))}: "
    if result.findings:
        line += f"{counted(len(result.causes), 'cause')} in {counted(len(result.findings), 'finding')}"
    else:
        line += "no finding of this cause" if result.red_elsewhere else "no finding"
    for words, count in (("accepted", len(result.accepted)), ("stale", len(result.stale))):
        line += f", {count} {words}" if count else ""
    if result.warnings:
        line += f", {len(result.warnings)} warning{'s' * (len(result.warnings) > 1)}"
    yield style(f"{'✓' if result.ok else '✗'} {line}", fg="green" if result.ok else "red", bold=True)
    if result.unswept:
        yield f"  {result.unswept} single changes were past the sweep's budget; --time goes on with them."


def _warnings(warnings: Sequence[SharedFault], *, verbose: bool) -> Iterator[str]:
    """One stands for all that say the same, unless each is wanted."""
    alike: dict[object, list[SharedFault]] = {}
    for index, warning in enumerate(warnings):
        alike.setdefault(index if verbose else warning.message, []).append(warning)
    for warning, *others in alike.values():
        yield f"{style(f'! {inert(warning.seed.call)}', fg='yellow', bold=True)}  {location(warning.seed)}"
        yield from _changes(warning.changes)
        yield f"  every SDK sends {inert(warning.request)}: {warning.message}"
        if others:
            yield style(f"  and {len(others)} more like it, which -v lists", dim=True)
        yield ""


def fuzz_cause_report(result: FuzzResult, cause: Cause, options: str = "") -> Iterator[str]:
    finding = next(each for each in result.findings if each.cause == cause.id)
    example = [
        f"{inert(finding.seed.call)}  {location(finding.seed)}  likely: {finding.kind}",
        *_evidence(finding),
    ]
    return cause_report(cause, example, f"parity fuzz{options}")


def _changes(changes: tuple[tuple[str, str], ...]) -> Iterator[str]:
    return (f"  with {inert(where)}: {inert(label)}" for where, label in changes)


def finding_report(finding: Finding) -> Iterator[str]:
    seed = finding.seed
    yield f"{style(f'✗ {inert(seed.call)}', fg='red', bold=True)}  {location(seed)}  likely: {finding.kind}"
    yield from _evidence(finding)
    if finding.similar:
        others = [call for call in finding.calls if call != seed.call]
        also = f", also in {', '.join(others[:_CALLS])}{', …' * (len(others) > _CALLS)}" if others else ""
        yield style(inert(f"  and {finding.similar} more like it{also}"), dim=True)


def _evidence(finding: Finding) -> Iterator[str]:
    yield from _changes(finding.changes)
    yield place_line(finding.at)
    texts = side_by_side(list(finding.values.values()), finding.at)
    outcomes = [_outcome(finding.observed[name]) for name in finding.values]
    notes = [style(f"    ({inert(each)})", dim=True) if len(set(outcomes)) > 1 else "" for each in outcomes]
    yield from table(
        [(name, text + note) for name, text, note in zip(finding.values, texts, notes, strict=True)]
    )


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
            "cause": finding.cause,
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
    return {
        "ok": result.ok,
        "partial": result.partial,
        "tried": result.tried,
        "causes": [cause_json(each) for each in result.causes],
        "accepted": [cause_json(each, accepted=True) for each in result.accepted],
        "stale": list(result.stale),
        "findings": findings,
        "warnings": warnings,
    }
