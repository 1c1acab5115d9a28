"""Reads a user's text file, and names it in errors."""

import json
import os
from pathlib import Path

from ..model import limits
from ..model.errors import SetupError


def shown(path: Path) -> str:
    """The path as the user would type it from the current folder."""
    absolute = Path(os.path.abspath(path))
    return (absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute).as_posix()


def read_text(path: Path) -> tuple[str, str]:
    """The text, with its BOM if it has one, and the codec that gives the same bytes back."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > limits.CONTRACT_BYTES:
                limit = limits.CONTRACT_BYTES // limits.MIB
                raise SetupError(f"{shown(path)}: the file is larger than the limit of {limit} MiB.")
            data = file.read(limits.CONTRACT_BYTES)
    except OSError as error:
        raise SetupError(f"{shown(path)}: cannot read the file: {error.strerror}.") from None
    codec = json.detect_encoding(data).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec += "-le" if data.startswith(b"\xff\xfe") else "-be"
    try:
        return data.decode(codec), codec
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(codec).count("\n") + 1
        cause = f"not valid {codec.upper()}. Save the file as UTF-8."
        if error.reason in ("unexpected end of data", "truncated data"):
            cause = "the file ends in the middle of a character. Was it cut off?"
        raise SetupError(f"{shown(path)}:{line}: {cause}") from None
