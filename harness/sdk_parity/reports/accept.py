"""The report of `parity accept`."""

from collections.abc import Iterator

from click import style

from ..accept.acceptor import Acceptance
from .text import inert, inert_lines


def accept_report(result: Acceptance) -> Iterator[str]:
    for line in result.lines:
        yield f"wrote {inert(line)}"
    for cause in result.accepted:
        count = f"{len(cause.cases)} operation{'s' * (len(cause.cases) != 1)}"
        yield f"{style('~', fg='yellow')} {inert(cause.summary)}  {count}  [{inert(cause.id)}]"
    for line in result.removed:
        yield f"removed {inert(line)}"
    for what, why in result.refused:
        yield style(f"✗ {inert(what)}", fg="red", bold=True)
        yield from (f"  not accepted: {line}" for line in inert_lines(why)[:1])
    counts = {
        "recorded": result.recorded,
        f"cause{'s' * (len(result.accepted) != 1)} accepted": len(result.accepted),
        "explained by a setting": len(result.lines),
        "removed": len(result.removed),
        "not accepted": len(result.refused),
    }
    tally = ", ".join(f"{count} {words}" for words, count in counts.items() if count)
    mark, colour = ("✓", "green") if result.ok else ("✗", "red")
    yield style(f"{mark} {tally or 'nothing to change'}", fg=colour, bold=True)
