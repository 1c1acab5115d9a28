"""A cause, as the report of every command shows it."""

from collections.abc import Iterable, Iterator, Sequence

from click import style

from ..model.cause import Cause
from ..model.values import Value
from .text import inert, inert_lines, place

_SUMMARY_WIDTH = 58


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def cause_heading(cause: Cause, noun: str = "operation", *, accepted: bool = False) -> str:
    mark, colour = ("~", "yellow") if accepted else ("✗", "red")
    title = style(f"{mark} {inert(cause.summary):<{_SUMMARY_WIDTH}}", fg=colour, bold=True)
    return f"{title} {counted(len(cause.cases), noun)}  [{inert(cause.id)}]"


def cause_report(
    cause: Cause, example: Iterable[str], command: str, *, noun: str = "operation"
) -> Iterator[str]:
    """`example` is a line that names a case, then what to show of it. `command` is `parity check` or such."""
    yield cause_heading(cause, noun)
    for index, line in enumerate(example):
        yield f"    {line}" if index else f"    e.g. {line}"
    yield style(f"    all of them: {command} --cause {inert(cause.id)}", dim=True)


def value_rows(at: str, rows: Sequence[tuple[str, str]]) -> Iterator[str]:
    """A place, and beside it each label with its text, which must be inert already."""
    where = place(at)
    width = max(len(inert(label)) for label, _ in rows)
    for index, (label, text) in enumerate(rows):
        yield f"  {'' if index else where:<{len(where)}}   {inert(label):<{width}}  {text}"


def accepted_report(causes: Sequence[Cause], *, noun: str = "operation") -> Iterator[str]:
    """The list of accepted drift, with a blank line after it. Nothing if there is none."""
    if not causes:
        return
    yield style("Accepted drift", bold=True)
    for cause in causes:
        yield cause_heading(cause, noun, accepted=True)
        for reason in reasons(cause):
            yield from (f"    {line}" for line in inert_lines(reason))
    yield ""


def reasons(cause: Cause) -> list[str]:
    """Each case gives its own, so one cause may have several."""
    given = (each.difference.reason for each in cause.drifts if each.difference)
    distinct = list(dict.fromkeys(filter(None, given)))
    return distinct if len(distinct) > 1 or not cause.reason else [cause.reason]


def cause_json(cause: Cause, *, accepted: bool = False) -> dict[str, Value]:
    report: dict[str, Value] = {
        "id": cause.id,
        "summary": cause.summary,
        "sdks": list(cause.sdks),
        "cases": list(cause.cases),
    }
    return report | {"reason": "; ".join(reasons(cause))} if accepted or cause.reason else report


def partial_report(partial: str) -> Iterator[str]:
    if partial:
        yield style(f"! This run was partial: {inert(partial)}.", fg="yellow")
