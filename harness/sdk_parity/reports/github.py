"""Annotations and a job summary for GitHub Actions."""

import html
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from click import unstyle

from ..model.case import Case
from .text import inert

_ANNOTATIONS = 50
"""GitHub shows no more than this for a job."""
_SUMMARY_CHARACTERS = 200_000
"""GitHub drops a summary past 1 MiB, and a character may take four bytes."""


class Note(NamedTuple):
    """Something red, at a case's own line."""

    case: Case
    title: str
    lines: Iterable[str]


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def annotations(notes: Iterable[Note], workspace: Path) -> Iterator[str]:
    for _, (case, title, lines) in zip(range(_ANNOTATIONS), notes, strict=False):
        path = Path(os.path.abspath(case.scope.file))
        file = (path.relative_to(workspace) if path.is_relative_to(workspace) else path).as_posix()
        message = unstyle("\n".join(lines))
        place = f"file={_property(inert(file))},line={case.line}"
        yield f"::error {place},title={_property(inert(title))}::{_data(message)}"


def job_summary(command: str, report: list[str]) -> str:
    """The terminal's report, inside `<pre>`, where neither Markdown nor HTML in a value means anything."""
    text = unstyle("\n".join(report))
    if len(text) > _SUMMARY_CHARACTERS:
        text = (
            text[:_SUMMARY_CHARACTERS].rpartition("\n")[0]
            + f"\n[the log has the rest]\n{unstyle(report[-1])}"
        )
    return f"### parity {command}\n\n<pre>{html.escape(text, quote=False)}</pre>\n\n"
