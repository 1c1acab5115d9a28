"""Finds and reads `parity.toml`."""

import math
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

from ..model import limits
from ..model.errors import SetupError, suggest
from ..model.schema import Invalid, load_schema, validate
from ..model.sdk import COMMAND, LANGUAGES, Conventions, Sdk
from .files import read_text, shown

RUNNERS = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


class Excuse(NamedTuple):
    """An intended gap in the SDKs' methods."""

    kind: str
    """Its table under [surface]."""
    glob: str
    reason: str
    where: str


class Config(NamedTuple):
    path: Path
    fixtures: tuple[str, ...]
    min_operations: int
    opaque: tuple[str, ...]
    sdks: tuple[Sdk, ...]
    excuses: tuple[Excuse, ...] = ()
    fuzz_accepted: Mapping[str, str] = MappingProxyType({})
    """The reason for each accepted cause, by its id."""

    def select(self, names: Sequence[str]) -> tuple[Sdk, ...]:
        """The SDKs of these names, or all of them if none is named."""
        choices = [sdk.name for sdk in self.sdks]
        for name in names:
            if name not in choices:
                raise SetupError(f'{shown(self.path)}: there is no SDK "{name}".{suggest(name, choices)}')
        return tuple(sdk for sdk in self.sdks if not names or sdk.name in names)


def find_config(given: Path | None = None) -> Path:
    if given is not None:
        return given
    for folder in (Path.cwd(), *Path.cwd().parents):
        for path in (folder / "parity.toml", folder / "parity" / "parity.toml"):
            if path.is_file():
                return path
    raise SetupError(
        "there is no parity.toml or parity/parity.toml in this folder or above. "
        "Run `parity init` to make one, or name one with --config."
    )


def load_config(given: Path | None = None) -> Config:
    return _Reader(find_config(given).absolute()).config()


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._text = read_text(path)[0].removeprefix("\ufeff")

    def config(self) -> Config:
        try:
            table = tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            place = re.search(r"at line (\d+)", str(error))
            line = place[1] if place else len(self._text.splitlines())
            raise SetupError(f"{shown(self._path)}:{line}: not valid TOML: {error}.") from None
        except RecursionError:
            self._fail((), "the values are nested too deeply.")
        self._check(table)
        if not table.get("sdk"):
            self._fail((), 'no SDK is named. Add one, such as [sdk.python] with adapter = "adapter.py".')
        return Config(
            path=self._path,
            fixtures=tuple(table.get("fixtures", ["fixtures.json"])),
            min_operations=int(table.get("min_operations", 1)),
            opaque=tuple(table.get("opaque", ())),
            sdks=tuple(self._sdk(name, settings) for name, settings in table["sdk"].items()),
            excuses=tuple(self._excuses(table.get("surface", {}))),
            fuzz_accepted=table.get("fuzz", {}).get("accepted", {}),
        )

    def _excuses(self, table: dict[str, Any]) -> Iterator[Excuse]:
        for kind, reasons in table.items():
            for glob, reason in reasons.items():
                place = ("surface", kind, glob)
                if isinstance(reason, dict):
                    self._fail(place, f'a path with dots needs quotes, as in "{glob}.list" = "the reason".')
                if not isinstance(reason, str) or not reason.strip():
                    self._fail(place, f'"{glob}" needs a reason, as a string.')
                yield Excuse(kind, glob, reason, f"{shown(self._path)}:{line_of(self._text, place)}")

    def _sdk(self, name: str, table: dict[str, Any]) -> Sdk:
        place = ("sdk", name)
        if ("adapter" in table) == ("command" in table):
            self._fail(place, f'[sdk.{name}] needs either "adapter" or "command".')
        if "command" in table and "interpreter" in table:
            self._fail((*place, "interpreter"), '"interpreter" goes with "adapter", not with "command".')
        adapter = self._path.parent / table["adapter"] if "adapter" in table else None
        if adapter is not None and adapter.suffix not in RUNNERS:
            self._fail((*place, "adapter"), f"an adapter's name ends in one of {', '.join(RUNNERS)}.")
        if adapter is not None and "build" not in table and not adapter.is_file():
            self._fail((*place, "adapter"), f"the adapter {shown(adapter)} does not exist.")
        language = RUNNERS[adapter.suffix] if adapter else COMMAND
        return Sdk(
            name=name,
            language=language,
            folder=self._path.parent,
            adapter=adapter,
            launcher=tuple(table.get("command") or table.get("interpreter", ())),
            build=tuple(table.get("build", ())),
            build_timeout=table.get("build_timeout", limits.BUILD_SECONDS),
            env=table.get("env", {}),
            camel_input=table.get("input_keys") == "camel",
            snake_results=table.get("result_keys", "snake" if language.snake_results else "as_is") == "snake",
            absent_is_null=table.get("absent_is_null", False),
            mocked=table.get("transport", "mock") == "mock" and adapter is not None,
            isolate=table.get("isolate", False),
            mode=table.get("mode"),
            conventions=Conventions(**{key: table[key] for key in Conventions._fields if key in table}),
        )

    def _check(self, table: dict[str, Any]) -> None:
        try:
            validate(_as_json(table), "config")
        except Invalid as invalid:
            place = tuple(key for key in invalid.place if isinstance(key, str))
            is_top_key = place[1:] and place[-1] in load_schema("config")["properties"]
            if is_top_key and invalid.cause.startswith("unknown key"):
                self._fail(place, f'unknown key "{place[-1]}". It belongs above the first [table].')
            self._fail(place, invalid.cause)

    def _fail(self, place: tuple[str, ...], cause: str) -> NoReturn:
        raise SetupError(f"{shown(self._path)}:{line_of(self._text, place)}: {cause}")


def _as_json(value: Any) -> Any:
    """TOML also has dates, `inf` and `nan`. No key takes one, and none takes null."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_json, value))
    return (
        value if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)) else None
    )


def line_of(text: str, place: tuple[str, ...]) -> int:
    """The line of a dotted key. tomllib keeps no positions, so each part is looked for after the last."""
    offset = 0
    for key in place:
        pattern = re.compile(rf"""^[^#\n]*?(?<![\w-])(["']?{re.escape(key)}["']?)\s*[=.\]]""", re.MULTILINE)
        if match := pattern.search(text, text.rfind("\n", 0, offset) + 1):
            offset = match.start(1)
    return text.count("\n", 0, offset) + 1
