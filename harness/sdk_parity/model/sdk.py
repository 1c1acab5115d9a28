"""One SDK under test, as `parity.toml` describes it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from . import limits


class Sdk(NamedTuple):
    name: str
    runner: Literal["python", "node", "command"]
    folder: Path
    adapter: Path | None
    launcher: tuple[str, ...]
    """The interpreter of a built-in runner (empty for the default), or the whole `command`."""
    build: tuple[str, ...]
    env: Mapping[str, str]
    camel_input: bool
    snake_results: bool
    absent_is_null: bool
    mocked: bool
    build_timeout: float = limits.BUILD_SECONDS
