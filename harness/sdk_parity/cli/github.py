"""Reports to GitHub Actions, whenever that is where the command runs."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from .console import complain, say

if TYPE_CHECKING:
    from ..reports.github import Note


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def tell_github(command: str, report: list[str], notes: Iterable["Note"] = ()) -> None:
    from ..reports.github import annotations, job_summary

    if lines := list(annotations(notes, Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd()))):
        say(lines)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as summary:
                summary.write(job_summary(command, report))
        except OSError as error:
            complain(f"cannot write the job summary to {path}: {error.strerror}.")
