"""One `[sdk.NAME]` table of `parity.toml`, and what the harness knows of its language."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from . import limits
from .names import camel, snake

_ZONE = "NPT-5:45" if sys.platform == "win32" else str(Path(__file__).with_name("kathmandu.tzif"))
"""The file is from IANA's public-domain database of zones, which a machine may lack."""


class Language(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    """How its adapters' names end. Empty for a `command`, which is its own runner."""
    spell: Callable[[str], str]
    """How it most likely writes the name of a method."""
    snake_results: bool
    """The default of `result_keys`."""
    has_modes: bool = False
    """A client may be sync or async, and the caller has to know which."""
    entry: str = ""
    """Its runner's main file, under runners/."""
    interpreter: tuple[str, ...] = ()
    """What runs that file, unless the SDK names its own."""
    tools: tuple[str, ...] = ()
    """The programs that come with what it `needs`."""
    needs: str = ""
    debug_flags: tuple[str, ...] = ()
    small_memory_flag: str = ""
    """Lets it start where address space is limited, in the versions that know the flag."""
    time_zone: str = _ZONE
    """Asia/Kathmandu (+05:45), as it reads TZ."""

    @property
    def built_in(self) -> bool:
        """Its runner is the harness's own, and so needs no proxy variables and no check of its messages."""
        return bool(self.entry)


PYTHON = Language(
    "python",
    (".py",),
    snake,
    snake_results=False,
    has_modes=True,
    entry="python/start.py",
    interpreter=(sys.executable,),
)
NODE = Language(
    "node",
    (".mjs", ".js", ".cjs", ".ts", ".mts", ".cts"),
    camel,
    snake_results=True,
    entry="node/main.mjs",
    interpreter=("node",),
    tools=("node", "npm", "npx"),
    needs="Node.js 20 or newer",
    debug_flags=("--inspect-brk",),
    # `fetch` parses HTTP in WebAssembly, for which Node otherwise reserves 10 GiB.
    small_memory_flag="--disable-wasm-trap-handler",
    time_zone="Asia/Kathmandu",
)
COMMAND = Language("command", (), snake, snake_results=True)
LANGUAGES = (PYTHON, NODE)

Mode = Literal["sync", "async", "mixed"]


class Conventions(NamedTuple):
    """An SDK's idioms, each under its key in `parity.toml`."""

    dates_as_strings: bool = False
    own_instant_format: bool = False
    zero_is_absent: bool = False
    added_query: Mapping[str, str] = {}
    error_status: str = ""
    error_names: Mapping[str, str] = {}


PLAIN = Conventions()


class Sdk(NamedTuple):
    name: str
    language: Language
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
    isolate: bool = False
    mode: Mode | None = None
    """None leaves it to what most of its calls do."""
    build_timeout: float = limits.BUILD_SECONDS
    conventions: Conventions = PLAIN
