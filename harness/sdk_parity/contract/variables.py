"""The variables that lie around a project, from which a build or an SDK may take a real credential."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..model import limits
from .config import Config

_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?$)""",
    re.MULTILINE,
)


def variables_around(config: Config) -> Iterator[tuple[str, str]]:
    """The harness's own environment, and each `.env` file that a loader of those could find."""
    yield from os.environ.items()
    starts = [Path.cwd(), config.path.parent, *(sdk.adapter.parent for sdk in config.sdks if sdk.adapter)]
    for folder in {each for start in starts for each in (start, *start.parents)}:
        for path in _dotenv_files(folder):
            with contextlib.suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
                for name, *spellings in _ASSIGNMENT.findall(file.read(limits.MIB)):
                    yield name, "".join(spellings).strip()


def _dotenv_files(folder: Path) -> list[Path]:
    try:
        names = [name for name in os.listdir(folder) if name.startswith(".env") or name.endswith(".env")]
    except OSError:
        return []
    return [folder / name for name in names if os.path.isfile(folder / name)]
