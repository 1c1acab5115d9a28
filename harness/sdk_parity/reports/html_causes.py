"""Turns causes into the cards that lead the HTML page. Every text in a card is inert."""

from collections.abc import Sequence
from typing import TypedDict

from ..model.cause import Cause
from .causes import counted, reasons
from .html_rows import Place, Row
from .text import inert, inert_lines


class Example(TypedDict):
    key: str
    name: str
    where: str
    notes: list[str]
    places: list[Place]


class Card(TypedDict):
    status: str
    id: str
    key: str
    """Not the id alone: one cause can be accepted in some cases and new in others."""
    title: str
    sdks: list[str]
    size: str
    rows: int
    reasons: list[str]
    example: Example | None
    command: str


def card(cause: Cause, rows: Sequence[Row], noun: str, command: str, *, accepted: bool = False) -> Card:
    """Also ties the rows to the card. The first of them is its example."""
    key = inert(f"{cause.id} (accepted)" if accepted else cause.id)
    for row in rows:
        row["causes"].append(key)
    return Card(
        status="known" if accepted else "fail",
        id=inert(cause.id),
        key=key,
        title=f"{'~' if accepted else '✗'} {inert(cause.summary)}",
        sdks=list(map(inert, cause.sdks)),
        size=counted(len(cause.cases), noun),
        rows=len(rows),
        reasons=["\n".join(inert_lines(each)) for each in reasons(cause)] if accepted else [],
        example=_example(cause, rows[0]) if rows else None,
        command=f"{command} --cause {inert(cause.id)}",
    )


def _example(cause: Cause, row: Row) -> Example:
    """A row may have several causes, and this one leaves out the differences of the others."""
    own = {
        inert(each.difference.at)
        for each in cause.drifts
        if each.difference and inert(each.case.name) == row["name"]
    }
    places = [each for each in row["places"] if each["at"] in own or "expected" not in each]
    return Example(
        key=row["key"],
        name=row["name"],
        where=row["where"],
        notes=row["notes"],
        places=places if own else row["places"],
    )


def stale_card(cause_id: str, options: str) -> Card:
    return Card(
        status="fail",
        id=inert(cause_id),
        key=inert(cause_id),
        title="✗ An accepted cause is no longer found: remove it from [fuzz.accepted]",
        sdks=[],
        size="",
        rows=0,
        reasons=[],
        example=None,
        command=f"parity accept fuzz --prune{options}",
    )
