"""Turns results into the rows of the HTML page. Every text in a row is inert, and page.js draws it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from ..model import jsontext
from ..model.case import Case
from ..model.values import written
from ..model.verdict import CaseResult, Verdict
from .terminal import failing_places, was_judged
from .text import inert, inert_lines, place, side_by_side

if TYPE_CHECKING:
    from ..fuzz.findings import FuzzResult
    from ..surface.survey import Gap, Survey

Cell = tuple[str, str]
"""A status, which gives the colour, and the words."""
Pane = tuple[str, str]
"""A title, and the lines below it."""

_WORDS = {"pass": "✓ pass", "known": "~ known", "fail": "✗ fail", "error": "✗ error"}
_BLANK = ("none", "–")


class Value(TypedDict):
    status: str
    text: str
    note: NotRequired[str]


class Place(TypedDict):
    label: str
    at: str
    expected: NotRequired[str]
    values: list[Value]
    """One for each SDK."""


class Row(TypedDict):
    status: str
    name: str
    where: str
    cells: list[Cell]
    """One for each SDK."""
    notes: list[str]
    places: list[Place]
    exchanges: list[Pane]
    outputs: list[Pane]


def _row(status: str, name: str, where: str, cells: Iterable[Cell], notes: Iterable[str] = ()) -> Row:
    return Row(
        status=status,
        name=inert(name),
        where=inert(where),
        cells=list(cells),
        notes=list(map(inert, notes)),
        places=[],
        exchanges=[],
        outputs=[],
    )


def _where(case: Case) -> str:
    return f"{case.scope.file}:{case.line}"


def _exchanges(exchanges: Mapping[str, dict[str, Any] | None]) -> list[Pane]:
    """SDKs that did the very same share a pane."""
    groups: dict[str, tuple[Any, list[str]]] = {}
    for name, exchange in exchanges.items():
        if exchange is not None:
            value = written(exchange | {"wire": list(map(_headers_sorted, exchange["wire"]))})
            groups.setdefault(jsontext.dumps(value), (value, []))[1].append(name)
    return [
        (inert(", ".join(names)), "\n".join(map(inert, jsontext.pretty(value, width=64).split("\n"))))
        for value, names in groups.values()
    ]


def _headers_sorted(request: dict[str, Any]) -> dict[str, Any]:
    """Their order means nothing, and sorted they line up between panes."""
    return (
        request | {"headers": dict(sorted(request["headers"].items()))} if "headers" in request else request
    )


def case_row(result: CaseResult) -> Row:
    verdicts = result.verdicts
    notes = [f"{name}: {each.message}" for name, each in verdicts.items() if each.message]
    if result.unanimous:
        notes.append("All SDKs agree with each other, and not with the contract.")
    cells = ((each.status, _WORDS[each.status]) for each in verdicts.values())
    row = _row(result.status, result.case.name, _where(result.case), cells, notes)
    row["places"] = [_place(at, list(verdicts.values())) for at in failing_places(verdicts)]
    row["exchanges"] = _exchanges({name: each.exchange for name, each in verdicts.items()})
    row["outputs"] = [
        (inert(f"{name} printed"), "\n".join(inert_lines(each.output)))
        for name, each in verdicts.items()
        if each.output.strip()
    ]
    return row


def _place(at: str, verdicts: Sequence[Verdict]) -> Place:
    found = [next((d for d in (*each.differences, *each.accepted) if d.at == at), None) for each in verdicts]
    differing = [each for each in found if each]
    expected, *actual = side_by_side([differing[0].expected, *(each.actual for each in differing)], at)
    values: list[Value] = []
    for verdict, difference in zip(verdicts, found, strict=True):
        if difference is None:
            status, text = ("pass", "✓") if was_judged(verdict, at) else _BLANK
            values.append(Value(status=status, text=text))
        elif difference in verdict.accepted:
            values.append(Value(status="known", text=actual.pop(0), note="known"))
        else:
            values.append(Value(status="fail", text=actual.pop(0), note=inert(difference.note)))
    return Place(label=place(at), at=inert(at), expected=expected, values=values)


def fuzz_rows(result: "FuzzResult") -> Iterator[Row]:
    for finding in result.findings:
        notes = [f"likely: {finding.kind}", *_changes(finding.changes)]
        if finding.similar:
            notes.append(f"and {finding.similar} more like it, in {', '.join(finding.calls)}")
        names = [name for name in result.sdks if name in finding.values]
        texts = dict(zip(names, side_by_side([finding.values[n] for n in names], finding.at), strict=True))
        cells = (("fail", "✗ differs") if name in texts else _BLANK for name in result.sdks)
        row = _row("fail", finding.seed.call, _where(finding.seed), cells, notes)
        values = [
            Value(status="fail", text=texts[name]) if name in texts else Value(status="none", text="–")
            for name in result.sdks
        ]
        row["places"] = [Place(label=place(finding.at), at=inert(finding.at), values=values)]
        row["exchanges"] = _exchanges(finding.observed)
        yield row
    for each in result.warnings:
        notes = [*_changes(each.changes), f"every SDK sends {each.request}: {each.message}"]
        cells = (("warning", "! warning") for _ in result.sdks)
        yield _row("warning", each.seed.call, _where(each.seed), cells, notes)


def _changes(changes: Iterable[tuple[str, str]]) -> Iterator[str]:
    return (f"with {where}: {label}" for where, label in changes)


def surface_rows(survey: "Survey") -> Iterator[Row]:
    def only(sdk: str, cell: Cell) -> Iterator[Cell]:
        return (cell if name == sdk else _BLANK for name in survey.sdks)

    blank = [_BLANK] * len(survey.sdks)
    yield from (_gap_row(survey, gap) for gap in (*survey.gaps, *survey.accepted))
    for excuse in survey.stale:
        note = f"This intended gap in [surface.{excuse.kind}] matches nothing: remove it."
        yield _row("fail", excuse.glob, excuse.where, blank, [note])
    for each in survey.broken:
        cells = only(each.sdk, ("error", _WORDS["error"]))
        yield _row("error", each.case.name, _where(each.case), cells, [f"{each.sdk}: {each.message}"])
    for sdk, handlers in survey.unused_handlers.items():
        for handler in handlers:
            cells = only(sdk, ("warning", "! unused"))
            yield _row("warning", handler, "handler", cells, ["No case calls this handler."])
    for path, names in survey.unpassed.items():
        yield _row("hint", path, "optional parameters", blank, [f"No case passes {', '.join(names)}."])


def _gap_row(survey: "Survey", gap: "Gap") -> Row:
    status, mark = ("known", "~") if gap.excuses else ("fail", "✗")
    wrong, right = ("missing", "present") if gap.kind == "uneven" else ("unreached", "reached")
    cells = dict.fromkeys(gap.present, ("pass", f"✓ {right}"))
    cells |= dict.fromkeys(gap.wanting, (status, f"{mark} {wrong}"))
    notes = [f"intended: {each.reason}" for each in gap.excuses]
    notes = notes or [f"If this is intended, give its reason in parity.toml, in [surface.{gap.kind}]."]
    where = gap.client if survey.clients > 1 else ""
    return _row(status, gap.path, where, (cells.get(sdk, _BLANK) for sdk in survey.sdks), notes)
