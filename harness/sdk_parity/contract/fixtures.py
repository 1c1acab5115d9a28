"""Loads the contract files into cases."""

import fnmatch
import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..model import jsontext
from ..model.case import NOW_MS, Case, Scope
from ..model.errors import SetupError, suggest
from ..model.names import fold, folded
from ..model.schema import Invalid, load_schema, validate
from ..model.values import MATCHERS, Date, marker
from . import markers
from .config import Config, line_of
from .document import Document
from .expectations import read_expectation, read_headers
from .files import read_text, shown
from .includes import Includes
from .known import read_known
from .replies import read_replies, read_service

ALWAYS_OPAQUE = ("metadata", "headers", "labels", "tags", "attributes")


class Contract(NamedTuple):
    cases: list[Case]
    documents: dict[str, Document]
    """By the name that a case's scope shows."""
    data: list[Any]
    """Each file's value, with its includes."""
    names: list[str]
    """Of all operations loaded, selected or not."""

    def operation(self, case: Case) -> dict[str, Any]:
        """The case as it is written."""
        found: dict[str, Any] = self.data[list(self.documents).index(case.scope.file)]["operations"][
            case.position
        ]
        return found

    def select(self, patterns: Sequence[str]) -> list[Case]:
        """The cases whose name is or matches one of the globs; all of them if there is none."""
        if not patterns:
            return self.cases
        names = [case.name for case in self.cases]
        chosen: set[str] = set()
        for pattern in patterns:
            found = [pattern] if pattern in names else [n for n in names if fnmatch.fnmatchcase(n, pattern)]
            if not found:
                raise SetupError(f'no operation matches "{pattern}".{suggest(pattern, names, listed=False)}')
            chosen.update(found)
        return [case for case in self.cases if case.name in chosen]

    def require(self, config: Config) -> None:
        """Refuses a contract that has shrunk below `min_operations`."""
        if len(self.names) < config.min_operations:
            line = line_of(read_text(config.path)[0], ("min_operations",))
            raise SetupError(
                f"{shown(config.path)}:{line}: min_operations is {config.min_operations}, but there are only "
                f"{len(self.names)} operations in {', '.join(self.documents)}."
            )


def load_contract(config: Config, files: Sequence[Path] = ()) -> Contract:
    """The configured contract, or `files` in its place. Files that are part of it keep what they inherit."""
    given = list(dict.fromkeys(Path(os.path.abspath(file)) for file in files))
    configured = _configured(config, strict=not given)
    paths = configured if set(given) <= set(configured) else given
    includes = Includes()
    loaded = [_File(Document(path), includes) for path in paths]
    cases: dict[str, Case] = {}
    for file in loaded:
        for case in file.cases(loaded, config):
            if (first := cases.setdefault(case.name, case)) is not case:
                where = f"{first.scope.file}:{first.line}"
                cause = f'the name "{case.name}" is repeated. It is first used at {where}.'
                file.document.fail(("operations", case.position, "name"), cause)
    wanted = {shown(path) for path in given or paths}
    return Contract(
        cases=[case for case in cases.values() if case.scope.file in wanted],
        documents={file.document.name: file.document for file in loaded},
        data=[file.value for file in loaded],
        names=list(cases),
    )


def _configured(config: Config, *, strict: bool) -> list[Path]:
    paths: dict[Path, None] = {}
    folder = config.path.parent
    for pattern in config.fixtures:
        literal = (folder / pattern).exists() or not glob.has_magic(pattern)
        names = [pattern] if literal else sorted(glob.glob(pattern, root_dir=folder, recursive=True))
        if not names and strict:
            line = line_of(read_text(config.path)[0], ("fixtures",))
            raise SetupError(f'{shown(config.path)}:{line}: no file matches "{pattern}".')
        paths.update(dict.fromkeys(Path(os.path.abspath(folder / name)) for name in names))
    return list(paths)


class _File:
    def __init__(self, document: Document, includes: Includes) -> None:
        self.document = document
        self.value = includes.expand(document)
        self.marked = any(f'"{word}"' in document.text for word in (*MATCHERS, "$include"))
        self.marked |= "\\u0024" in document.text
        try:
            self._check_top_level()
            validate(self.value, "contract")
            self.header_sets = {name: self._header_set(name) for name in self._other_keys()}
            self.config = _read(self.value, "config")
            self.now_ms = _instant(self.value["now"]) if isinstance(self.value.get("now"), str) else None
        except Invalid as invalid:
            document.fail(invalid.place, invalid.cause)

    def _other_keys(self) -> list[str]:
        """A header set may be named "now", which tells itself from an instant by being an object."""
        keys = load_schema("contract")["properties"]
        return [
            key
            for key, item in self.value.items()
            if key not in keys or (key == "now" and type(item) is dict)
        ]

    def _check_top_level(self) -> None:
        for key in self._other_keys() if isinstance(self.value, dict) else ():
            value = self.value[key]
            is_set = isinstance(value, dict) and all(
                isinstance(item, str) or (isinstance(item, dict) and marker(item)) for item in value.values()
            )
            # A misspelt "config" can look like a header set, but no operation would name it.
            unused = is_set and self.document.text.count(f'"{key}"') == 1
            if not is_set or (unused and "config" not in self.value and "base_url" in value):
                hint = suggest(key, load_schema("contract")["properties"], listed=False)
                rule = "Any other key is a header set: an object of strings or matchers."
                raise Invalid((key,), f'unknown key "{key}".{hint} {rule}')

    def _header_set(self, name: str) -> Any:
        try:
            return read_headers(markers.expected(self.value[name]))
        except Invalid as invalid:
            raise invalid.under(name) from None

    def cases(self, files: Sequence["_File"], config: Config) -> list[Case]:
        header_sets: dict[str, Any] = {}
        for file in (self, *files):
            header_sets |= {name: each for name, each in file.header_sets.items() if name not in header_sets}
        shared: dict[str, Any] = next((file.config for file in (self, *files) if file.config is not None), {})
        inherited = files[0].value | self.value
        scope = Scope(
            file=self.document.name,
            folders=(self.document.path.parent, config.path.parent),
            line_of=self._line_of,
            header_sets=header_sets,
            ignore_headers=tuple(pattern.lower() for pattern in inherited.get("ignore_headers", ())),
            opaque=frozenset(map(fold, (*ALWAYS_OPAQUE, *config.opaque, *inherited.get("opaque", ())))),
            now_ms=next((file.now_ms for file in (self, files[0]) if file.now_ms is not None), NOW_MS),
        )
        marked = any(file.marked for file in files)
        gaps = {folded(each.glob): each.reason for each in config.excuses if each.kind == "uneven"}
        sdks = [sdk.name for sdk in config.sdks]
        cases = []
        for position, operation in enumerate(self.value.get("operations", ())):
            try:
                cases.append(read_case(operation, scope, position, shared, sdks, marked=marked))
            except Invalid as invalid:
                self.document.fail(("operations", position, *invalid.place), invalid.cause)
        return [_with_gap(case, gaps) for case in cases] if gaps else cases

    def _line_of(self, position: int) -> int:
        included = isinstance(self.document.value.get("operations"), dict | None)
        return 1 if included else self.document.operation_line(position)


def _with_gap(case: Case, gaps: dict[str, str]) -> Case:
    path = folded(case.call)
    globs = (reason for glob, reason in gaps.items() if "*" in glob and fnmatch.fnmatchcase(path, glob))
    return case._replace(gap=gaps.get(path) or next(globs, ""))


def _read(holder: dict[str, Any], key: str) -> Any:
    if key not in holder:
        return None
    try:
        value = markers.arguments(holder[key])
    except Invalid as invalid:
        raise invalid.under(key) from None
    if type(value) is not type(holder[key]):
        raise Invalid((key,), f'"{key}" must be an object of named values.')
    return value


def _instant(text: str) -> int:
    moment = Date.parse(text).moment
    if moment is None or moment.tzinfo is None or not 1970 < moment.year < 3000:
        wanted = 'an instant after 1970 with its offset, such as "2030-01-02T03:04:05Z"'
        raise Invalid(("now",), f'"now" must be {wanted}, not "{text}".')
    return round(moment.timestamp() * 1000)


def read_case(
    operation: dict[str, Any],
    scope: Scope,
    position: int,
    shared: dict[str, Any],
    sdks: Sequence[str],
    *,
    marked: bool = True,
) -> Case:
    """One operation that the schema has passed."""
    config = shared | _read(operation, "config") if "config" in operation else shared
    replies, service = read_replies(operation, config), read_service(operation, scope)
    expect = None
    if "expect" in operation:
        try:
            given = None if service else replies
            expect = read_expectation(operation["expect"], config, given, scope.header_sets, marked)
        except Invalid as invalid:
            raise invalid.under("expect") from None
    known = read_known(operation, sdks) if "known" in operation else {}
    return Case(
        name=operation["name"],
        scope=scope,
        position=position,
        call=operation.get("call", operation["name"]),
        config=config,
        args=_read(operation, "args") or [],
        input=_read(operation, "input"),
        drain=operation.get("drain", False),
        replies=replies,
        expect=expect,
        known=known,
        service=service,
        now_ms=_instant(operation["now"]) if "now" in operation else scope.now_ms,
        env=operation.get("env", {}),
        finding=operation.get("finding", False),
    )


def reread(case: Case, operation: dict[str, Any], config: Config) -> Case:
    """The case as the next run would load it from this operation. Raises `Invalid` if it would not."""
    operation = jsontext.loads(jsontext.dumps(operation))
    validate(operation, "contract", "operation")
    read = read_case(operation, case.scope, case.position, case.config, [sdk.name for sdk in config.sdks])
    return case._replace(expect=read.expect, replies=read.replies, known=read.known)
