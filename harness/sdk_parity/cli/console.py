"""Writes what a command has to say."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from ..model.errors import SetupError


def say(lines: Iterable[str], *, err: bool = False) -> None:
    click.echo("\n".join(lines), err=err, color=False if os.environ.get("NO_COLOR") else None)


def complain(message: str) -> None:
    from ..reports.text import inert_lines

    first, *rest = inert_lines(message)
    say([f"{click.style('error:', fg='red', bold=True)} {first}", *rest], err=True)


def clear_report(path: Path | None) -> None:
    """Empties a report first, so that a run that cannot finish leaves no green one from an earlier run."""
    if path is not None and path.is_file():
        with path.open("rb") as file:
            start = file.read(4096)
        if b'"operations"' in start and b'"ok"' not in start[:16]:
            raise SetupError(f"{path} looks like a contract, and a report would overwrite it.")
        write_report(path, "")


def write_report(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}.") from None


def write_json(path: Path, report: Any) -> None:
    from ..model import jsontext

    write_report(path, jsontext.dumps(report) + "\n")
