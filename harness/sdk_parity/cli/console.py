"""Writes what a command has to say."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ..model.errors import SetupError


def say(lines: Iterable[str], *, err: bool = False) -> None:
    try:
        click.echo("\n".join(lines), err=err, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        raise  # click ends quietly, as a reader such as `head` expects.
    except OSError as error:
        raise SetupError(f"cannot write the output: {error.strerror}.") from None


@contextmanager
def progress(total: int) -> Iterator[Callable[[], None]]:
    """A bar on a terminal, wiped when the run is over. A pipe gets nothing."""
    if not total or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda: None
        return
    steps = max(total // 200, 1)
    with click.progressbar(length=total, show_pos=True, file=sys.stderr, update_min_steps=steps) as bar:
        yield lambda: bar.update(1)
    click.echo("\x1b[A\x1b[2K", nl=False, err=True)


def complain(message: str) -> None:
    from ..reports.text import inert_lines

    first, *rest = inert_lines(message)
    say([f"{click.style('error:', fg='red', bold=True)} {first}", *rest], err=True)


def clear_report(path: Path | None) -> None:
    """Empties a report first, so that a run that cannot finish leaves no green one from an earlier run."""
    if path == Path("-"):
        raise SetupError('a report needs a file\'s name, not "-".')
    if path is not None and os.path.isfile(path):
        write_report(path, "")


def write_report(path: Path, text: str) -> None:
    """Looks again at what is there: the run itself may have written a contract at this path."""
    from ..reports.recognition import is_report

    try:
        if path.is_file() and not _is_own_output(path) and not is_report(path):
            raise SetupError(
                f"{path} is not an earlier report, and one would overwrite it. Name another file."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}.") from None


def _is_own_output(path: Path) -> bool:
    """As with `--json /dev/stdout > report.json`."""
    return path.parent == Path("/dev") and path.name in ("stdout", "stderr")


def write_json(path: Path, report: Any) -> None:
    from ..model import jsontext

    write_report(path, jsontext.dumps(report) + "\n")
