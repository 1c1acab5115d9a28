"""Annotations and a job summary for GitHub Actions."""

import html
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from click import unstyle

from ..model.cause import Cause
from .text import inert

_ANNOTATIONS = 10
"""GitHub keeps no more errors than this for a step."""
_SUMMARY_CHARACTERS = 200_000
"""GitHub drops a summary past 1 MiB, and a character may take four bytes."""


class Note(NamedTuple):
    """A cause, and what the terminal says of it."""

    cause: Cause
    lines: Iterable[str]


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def annotations(notes: Iterable[Note], workspace: Path) -> Iterator[str]:
    """One for each cause. If they are too many, the last one names the rest."""
    notes = list(notes)
    room = _ANNOTATIONS if len(notes) <= _ANNOTATIONS else _ANNOTATIONS - 1
    for cause, lines in notes[:room]:
        message = unstyle("\n".join(lines))
        yield f"::error {_place(cause, workspace)}title={_property(inert(cause.summary))}::{_data(message)}"
    if rest := notes[room:]:
        title = f"{len(rest)} more causes are left out of the annotations"
        names = (inert(f"{cause.summary} [{cause.id}]") for cause, _ in rest)
        message = "\n".join([f"{title}. The log has them all.", *names])
        yield f"::error title={title}::{_data(message)}"


def _place(cause: Cause, workspace: Path) -> str:
    """The line of its example, if that is a case."""
    if not cause.drifts:
        return ""
    case = cause.drifts[0].case
    path = Path(os.path.abspath(case.scope.file))
    file = (path.relative_to(workspace) if path.is_relative_to(workspace) else path).as_posix()
    return f"file={_property(inert(file))},line={case.line},"


def job_summary(command: str, report: list[str]) -> str:
    """The terminal's report, inside `<pre>`, where neither Markdown nor HTML in a value means anything."""
    text = unstyle("\n".join(report))
    if len(text) > _SUMMARY_CHARACTERS:
        text = (
            text[:_SUMMARY_CHARACTERS].rpartition("\n")[0]
            + f"\n[the log has the rest]\n{unstyle(report[-1])}"
        )
    return f"### parity {command}\n\n<pre>{html.escape(text, quote=False)}</pre>\n\n"
