"""The reports of `parity surface`."""

from collections.abc import Iterator, Sequence
from typing import Any

from click import style

from ..surface.survey import Gap, Survey
from .terminal import location, table
from .text import inert


def surface_json(survey: Survey) -> dict[str, Any]:
    uneven = _of_kind(survey, "uneven")
    return {
        "ok": survey.ok,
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


def surface_report(survey: Survey) -> Iterator[str]:
    """The hints come first, so that what fails the run stands next to the summary."""
    unpassed = [(path, ", ".join(names)) for path, names in survey.unpassed.items()]
    yield from _section("hint: optional parameters that no case passes", "cyan", unpassed)
    unused = [(sdk, ", ".join(names)) for sdk, names in survey.unused_handlers.items() if names]
    yield from _section("warning: handlers that no case calls", "yellow", unused)
    uneven = [
        (_label(survey, gap), f"in {', '.join(gap.present)}; not in {', '.join(gap.wanting)}")
        for gap in _of_kind(survey, "uneven")
    ]
    yield from _section("✗ methods that an SDK lacks", "red", uneven)
    unreached = [
        (_label(survey, gap), f"in {', '.join(gap.wanting)}") for gap in _of_kind(survey, "unreached")
    ]
    yield from _section("✗ methods that no case reaches", "red", unreached)
    stale = [(each.glob, f"[surface.{each.kind}]  {each.where}") for each in survey.stale]
    yield from _section("✗ intended gaps that match nothing: remove them", "red", stale)
    for each in survey.broken:
        yield f"{style(f'✗ {inert(each.case.name)}', fg='red', bold=True)}  {location(each.case)}"
        yield f"  {style(inert(each.sdk), bold=True)}: {inert(each.message)}"
        yield ""
    if survey.gaps:
        yield "Give an intended gap its reason in parity.toml, in [surface.uneven] or [surface.unreached]."
    yield _summary(survey)


def _of_kind(survey: Survey, kind: str) -> list[Gap]:
    return [gap for gap in survey.gaps if gap.kind == kind]


def _label(survey: Survey, gap: Gap) -> str:
    return f"{gap.path} ({gap.client})" if survey.clients > 1 else gap.path


def _section(title: str, colour: str, rows: Sequence[tuple[str, str]]) -> Iterator[str]:
    if rows:
        yield style(title, fg=colour, bold=True)
        yield from table([(label, inert(text)) for label, text in rows])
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
    line = f"{survey.methods} method{'' if survey.methods == 1 else 's'} in {inert(', '.join(survey.sdks))}"
    mark, colour = ("✓", "green") if survey.ok else ("✗", "red")
    return style(f"{mark} {line}: {tally or 'all shared and reached'}", fg=colour, bold=True)
