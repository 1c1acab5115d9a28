"""Changes keys of `parity.toml`, and leaves its comments and layout as they are."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from .editor import locked, replace_file
from .files import read_text

Key = tuple[str, ...]


def change_settings(path: Path, changes: Mapping[Key, str | bool | None]) -> None:
    """None removes a key."""
    if not changes:
        return
    with locked(path):
        text, codec = read_text(path)
        bare = text.removeprefix("\ufeff")
        document = tomlkit.parse(bare.replace("\r\n", "\n"))
        for key, value in changes.items():
            _change(document, key, value)
        edited = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in bare else "\n")
        replace_file(path, (text.removesuffix(bare) + edited).encode(codec))


def _change(table: Any, key: Key, value: str | bool | None) -> None:
    name, *rest = key
    if rest:
        if name not in table:
            table[name] = tomlkit.table(is_super_table=len(rest) > 1)
        _change(table[name], tuple(rest), value)
    elif value is None:
        table.pop(name, None)
    else:
        table[name] = value


def as_line(key: Key, value: str | bool) -> str:
    return f"[{'.'.join(key[:-1])}] {tomlkit.dumps({key[-1]: value}).strip()}"
