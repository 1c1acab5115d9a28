"""Turns results into the rows of the HTML page. Every text in a row is inert, and page.js draws it."""

import glob
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NotRequired, TypedDict

from ..model.case import Case
from ..model.pointer import value_at
from ..model.verdict import CaseResult, Verdict
from .causes import counted
from .html_panes import Exchanges, Pane, exchange_panes, output_pane
from .terminal import was_judged
from .text import inert, place, side_by_side

if TYPE_CHECKING:
    from ..fuzz.findings import Finding
    from ..fuzz.warnings import SharedFault
    from ..surface.survey import Gap, Listed, Survey

Cell = tuple[str, str]
"""A status, which gives the colour, and the words."""

ORDER = ("error", "fail", "warning", "known", "skipped", "pass")
_WORDS = {"pass": "✓ pass", "known": "~ known", "skipped": "○ skipped", "fail": "✗ fail", "error": "✗ error"}
_EMPTY = ("none", "")


class Value(TypedDict):
    status: str
    text: str
    note: NotRequired[str]


_NOT_COMPARED = Value(status="none", text="not compared")


class Place(TypedDict):
    label: str
    at: str
    expected: NotRequired[str]
    values: list[Value]
    """One for each SDK."""


class Row(TypedDict):
    status: str
    key: str
    """Names it in a link."""
    name: str
    where: str
    cells: list[Cell]
    """One for each SDK."""
    causes: list[str]
    """The keys of the cards that it belongs to."""
    notes: list[str]
    places: list[Place]
    panes: list[Pane]
    command: str
    """Runs it again."""


def _row(status: str, name: str, where: str, cells: Iterable[Cell], notes: Iterable[str] = ()) -> Row:
    return Row(
        status=status,
        key=inert(name),
        name=inert(name),
        where=inert(where),
        cells=list(cells),
        causes=[],
        notes=list(map(inert, notes)),
        places=[],
        panes=[],
        command="",
    )


def _where(case: Case) -> str:
    return f"{case.scope.file}:{case.line}"


def _add_exchanges(row: Row, exchanges: Exchanges, places: Sequence[str]) -> None:
    """Where one SDK sends more requests than another, the row lists them all, wherever else they part."""
    wires = {name: each["wire"] for name, each in exchanges.items() if each is not None}
    counts = [len(wire) for wire in wires.values()]
    extra = range(min(counts), max(counts)) if places and counts else ()
    if extra:
        values = [_requests(wires[name]) if name in wires else _NOT_COMPARED for name in exchanges]
        row["places"].append(Place(label="requests sent", at="", values=values))
    row["panes"] += exchange_panes(exchanges, {*places, *(f"/wire/{index}" for index in extra)})


def _requests(wire: Sequence[Mapping[str, object]]) -> Value:
    lines = (inert(f"{each.get('method')} {each.get('path')}") for each in wire)
    return Value(status="plain", text=counted(len(wire), "request"), note="\n".join(lines))


def case_row(result: CaseResult, options: str) -> Row:
    verdicts = result.verdicts
    notes = [
        f"{name}{' is skipped' * (each.status == 'skipped')}: {each.message}"
        for name, each in verdicts.items()
        if each.message
    ]
    if result.unanimous:
        notes.append("All SDKs agree with each other, and not with the contract.")
    cells = ((each.status, _WORDS[each.status]) for each in verdicts.values())
    skipped = result.status == "pass" and any(each.status == "skipped" for each in verdicts.values())
    row = _row("skipped" if skipped else result.status, result.case.name, _where(result.case), cells, notes)
    failing = [each.at for verdict in verdicts.values() for each in verdict.differences]
    accepted = [each.at for verdict in verdicts.values() for each in verdict.accepted]
    row["places"] = [_place(at, list(verdicts.values())) for at in dict.fromkeys(failing + accepted)]
    ran = {name: None if each.status == "skipped" else each.exchange for name, each in verdicts.items()}
    _add_exchanges(row, ran, failing or accepted)
    row["panes"] += [output_pane(name, each.output) for name, each in verdicts.items() if each.output.strip()]
    row["command"] = f"parity check{options} -k {inert(shlex.quote(glob.escape(result.case.name)))}"
    return row


def _place(at: str, verdicts: Sequence[Verdict]) -> Place:
    found = [next((d for d in (*each.differences, *each.accepted) if d.at == at), None) for each in verdicts]
    differing = [each for each in found if each]
    expected, *actual = side_by_side([differing[0].expected, *(each.actual for each in differing)], at)
    values: list[Value] = []
    for verdict, difference in zip(verdicts, found, strict=True):
        if difference is None:
            judged = verdict.status != "skipped" and was_judged(verdict, at)
            values.append(Value(status="pass", text="✓") if judged else _NOT_COMPARED)
        elif difference in verdict.accepted:
            values.append(Value(status="known", text=actual.pop(0), note="known"))
        else:
            values.append(Value(status="fail", text=actual.pop(0), note=inert(difference.note)))
    return Place(label=place(at), at=inert(at), expected=expected, values=values)


def finding_row(finding: "Finding", sdks: Sequence[str], at_fault: Sequence[str]) -> Row:
    """Shows one run as it was, ids and all: an id may be the very thing that differs."""
    notes = [*_changes(finding.changes), f"likely: {finding.kind}"]
    if finding.similar:
        notes.append(f"and {finding.similar} more like it, in {', '.join(finding.calls)}")
    cells = (("fail", "✗ differs") if name in at_fault else ("none", "not at fault") for name in sdks)
    row = _row("fail", finding.seed.call, _where(finding.seed), cells, notes)
    sample = finding.sample
    row["places"] = [_among_peers(finding.at, sample.values, sdks, at_fault)]
    for at in sample.compared:
        ids = {name: value_at(exchange, at) for name, exchange in sample.observed.items()}
        row["places"].append(_among_peers(at, ids, sdks, ()))
    exchanges = {name: sample.observed.get(name) for name in sdks}
    _add_exchanges(row, exchanges, [*sample.places, *sample.compared])
    return row


def _among_peers(at: str, found: Mapping[str, object], sdks: Sequence[str], at_fault: Sequence[str]) -> Place:
    values = dict.fromkeys(sdks, _NOT_COMPARED)
    for name, text in zip(found, side_by_side(list(found.values()), at), strict=True):
        values[name] = Value(status="fail" if name in at_fault else "plain", text=text)
    return Place(label=place(at), at=inert(at), values=list(values.values()))


def warning_row(fault: "SharedFault", sdks: Sequence[str]) -> Row:
    notes = [*_changes(fault.changes), f"every SDK sends {fault.request}: {fault.message}"]
    return _row("warning", fault.seed.call, _where(fault.seed), [("warning", "! warning")] * len(sdks), notes)


def _changes(changes: Iterable[tuple[str, str]]) -> Iterator[str]:
    return (f"with {where}: {label}" for where, label in changes)


def method_row(survey: "Survey", method: "Listed") -> Row:
    cells = dict.fromkeys(survey.sdks, ("pass", "✓ reached"))
    cells |= dict.fromkeys(method.idle, ("none", "present"))
    notes = []
    for gap in method.gaps[:1]:  # That no case reaches a method follows from an SDK lacking it.
        status, mark = ("known", "~") if gap.excuses else ("fail", "✗")
        word = "missing" if gap.kind == "uneven" else "unreached"
        cells |= dict.fromkeys(gap.wanting, (status, f"{mark} {word}"))
        notes += _excuses(gap)
    if names := survey.unpassed.get(method.path):
        notes.append(f"Optional parameters that no case passes: {', '.join(names)}.")
    worst = min((status for status, _ in cells.values() if status in ORDER), key=ORDER.index)
    return _row(worst, method.path, method.client if survey.clients > 1 else "", cells.values(), notes)


def _excuses(gap: "Gap") -> list[str]:
    advice = f"If this is intended, give its reason in parity.toml, in [surface.{gap.kind}]."
    return [f"intended: {each.reason}" for each in gap.excuses] or [advice]


def setup_rows(survey: "Survey") -> Iterator[Row]:
    """What `surface` finds that is not a method."""

    def only(sdk: str, cell: Cell) -> Iterator[Cell]:
        return (cell if name == sdk else _EMPTY for name in survey.sdks)

    for excuse in survey.stale:
        note = f"This intended gap in [surface.{excuse.kind}] matches nothing: remove it."
        yield _row("fail", excuse.glob, f"✗ stale, {excuse.where}", [_EMPTY] * len(survey.sdks), [note])
    for each in survey.broken:
        cells = only(each.sdk, ("error", _WORDS["error"]))
        yield _row("error", each.case.name, _where(each.case), cells, [f"{each.sdk}: {each.message}"])
    for sdk, handlers in survey.unused_handlers.items():
        for handler in handlers:
            cells = only(sdk, ("warning", "! unused"))
            yield _row("warning", handler, "handler", cells, ["No case calls this handler."])
