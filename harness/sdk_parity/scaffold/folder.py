"""Writes the templates into a project: all of them, or none."""

import os
from pathlib import Path

from ..contract.files import shown
from ..model.errors import SetupError

_TEMPLATES = Path(__file__).parent / "templates"
_SOURCES = (
    *(_TEMPLATES / name for name in ("parity.toml", "fixtures.json", "adapter.py", "adapter.mjs")),
    Path(__file__).parent.parent / "schemas" / "contract.schema.json",
)


def scaffold(project: Path) -> list[Path]:
    """Makes `parity/` in the project's folder, and returns the files written."""
    folder = project / "parity"
    contents = {folder / source.name: source.read_bytes() for source in _SOURCES}
    # A parity.toml beside the folder is found first, so the new one would never be read.
    if taken := [shown(path) for path in (project / "parity.toml", *contents) if os.path.lexists(path)]:
        verb = "exists" if len(taken) == 1 else "exist"
        raise SetupError(f"{', '.join(taken)} already {verb}. Nothing was written.")
    if os.path.lexists(folder) and not folder.is_dir():
        raise SetupError(f"{shown(folder)} already exists, and is not a folder. Nothing was written.")
    written: list[Path] = []
    try:
        folder.mkdir(exist_ok=True)
        for path, content in contents.items():
            with path.open("xb") as file:
                written.append(path)
                file.write(content)
    except OSError as error:
        for path in written:
            path.unlink()
        raise SetupError(f"cannot write in {shown(folder)}: {error.strerror}.") from None
    return written
