"""The reports of `parity surface`."""

from collections.abc import Iterator, Sequence
from typing import Any

from click import style

from ..model.cause import Cause
from ..surface.survey import Gap, Survey
from .causes import accepted_report, cause_heading, cause_json, cause_report, counted, partial_report
from .terminal import location, table
from .text import inert

_FEW = 5


def surface_json(survey: Survey) -> dict[str, Any]:
    uneven = _of_kind(survey, "uneven")
    return {
        "ok": survey.ok,
        "partial": survey.partial,
        "causes": [cause_json(each) for each in survey.causes],
        "accepted_causes": [cause_json(each, accepted=True) for each in survey.accepted_causes],
        "only_in": {sdk: sorted({gap.path for gap in uneven if sdk in gap.present}) for sdk in survey.sdks},
        "unreached": sorted({gap.path for gap in _of_kind(survey, "unreached")}),
        "unused_handlers": survey.unused_handlers,
        "unpassed_parameters": survey.unpassed,
        "accepted": [
            {"kind": gap.kind, "path": gap.path, "reason": gap.excuses[0].reason} for gap in survey.accepted
        ],
        "stale": [{"kind": each.kind, "glob": each.glob} for each in survey.stale],
        "errors": [
            {"case": each.case.name, "sdk": each.sdk, "message": each.message} for each in survey.broken
        ],
    }


def surface_report(survey: Survey, *, verbose: bool = False, options: str = "") -> Iterator[str]:
    every = verbose or bool(survey.selected)
    for cause in survey.causes:
        yield from surface_cause_report(cause, survey, options, every=every)
        yield ""
    yield from accepted_report(survey.accepted_causes, noun="method")
    if every:
        rows = [(_label(survey, gap), f"{_where(gap)}: {gap.excuses[0].reason}") for gap in survey.accepted]
        yield from _section("methods with an intended gap", "yellow", rows, every=True)
    if not survey.selected:
        unpassed = [(path, ", ".join(names)) for path, names in survey.unpassed.items()]
        yield from _section("hint: optional parameters that no case passes", "cyan", unpassed, every=every)
        unused = [(sdk, ", ".join(names)) for sdk, names in survey.unused_handlers.items() if names]
        yield from _section("warning: handlers that no case calls", "yellow", unused, every=True)
    if survey.gaps:
        yield "Give an intended gap its reason in parity.toml, in [surface.uneven] or [surface.unreached]."
    yield from partial_report(survey.partial)
    yield _summary(survey)


def surface_cause_report(cause: Cause, survey: Survey, options: str, *, every: bool = False) -> Iterator[str]:
    """A cause with its example and a few more names, or with `every` one of its methods."""
    noun, rows = _members(cause, survey)
    if every:
        yield cause_heading(cause, noun)
        yield from table(rows)
        return
    (name, text), others = rows[0], [label for label, _ in rows[1:]]
    example = [f"{inert(name)}  {text}"]
    if others:
        example.append(inert(f"  also {', '.join(others[:_FEW])}{', …' * (len(others) > _FEW)}"))
    yield from cause_report(cause, example, f"parity surface{options}", noun=noun)


def _members(cause: Cause, survey: Survey) -> tuple[str, list[tuple[str, str]]]:
    """What a cause counts, and each of those with an inert line about it."""
    if gaps := survey.gaps_of(cause):
        return "method", [(_label(survey, gap), inert(_where(gap))) for gap in gaps]
    if cause.drifts:
        said = {(each.case.name, each.sdk): inert(f"{each.sdk}: {each.message}") for each in survey.broken}
        return "operation", [
            (case.name, f"{location(case)}  {said[case.name, sdk]}") for case, sdk, _ in cause.drifts
        ]
    return "gap", [
        (each.glob, inert(f"[surface.{each.kind}]  {each.where}: remove it")) for each in survey.stale
    ]


def _where(gap: Gap) -> str:
    if gap.kind == "uneven":
        return f"in {', '.join(gap.present)}; not in {', '.join(gap.wanting)}"
    return f"unreached in {', '.join(gap.wanting)}"


def _of_kind(survey: Survey, kind: str) -> list[Gap]:
    return [gap for gap in survey.gaps if gap.kind == kind]


def _label(survey: Survey, gap: Gap) -> str:
    return f"{gap.path} ({gap.client})" if survey.clients > 1 else gap.path


def _section(title: str, colour: str, rows: Sequence[tuple[str, str]], *, every: bool) -> Iterator[str]:
    if rows:
        shown = rows if every else rows[:_FEW]
        yield style(title, fg=colour, bold=True)
        yield from table([(label, inert(text)) for label, text in shown])
        if len(shown) < len(rows):
            yield style(f"    and {len(rows) - len(shown)} more, which -v lists", dim=True)
        yield ""


def _summary(survey: Survey) -> str:
    counts = {
        "uneven": len(_of_kind(survey, "uneven")),
        "unreached": len(_of_kind(survey, "unreached")),
        "with an intended gap": len({(gap.client, gap.path) for gap in survey.accepted}),
        "stale in parity.toml": len(survey.stale),
        "of the cases could not run": len({each.case.name for each in survey.broken}),
    }
    tally = ", ".join(f"{count} {words}" for words, count in counts.items() if count)
    if survey.selected:
        tally += " (of the selected causes)"
    line = f"{counted(survey.methods, 'method')} in {inert(', '.join(survey.sdks))}"
    mark, colour = ("✓", "green") if survey.ok else ("✗", "red")
    return style(f"{mark} {line}: {tally or 'all shared and reached'}", fg=colour, bold=True)
