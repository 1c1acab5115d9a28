"""A JSON file that can say where each of its values stands."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ..model import jsontext, limits
from ..model.errors import SetupError
from .files import read_text, shown

Place = Sequence[str | int]

_SKIP = re.compile(r"[ \t\r\n,:\ufeff]*")
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[\[\]{}]|NaN|-?Infinity|\d{4301}')
_CUT_OFF = re.compile(r"[\w.+\\-]*")
_scan = json.JSONDecoder().raw_decode


class Span(NamedTuple):
    """One member of an object or array. `start` is at its key, if it has one."""

    key: str | int
    start: int
    value: int
    end: int


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = shown(path)
        self.text, self.codec = read_text(path)
        self.value = self._parse()

    def fail(self, place: Place, cause: str) -> NoReturn:
        self._fail_at(self.span(place).start, cause)

    def span(self, place: Place) -> Span:
        """The span at this place, or at the last part of it that the file has."""
        start = self._skip(0)
        span = Span("", start, start, len(self.text))
        for key in place:
            found = next((member for member in self.members(span.value) if member.key == key), None)
            if found is None:
                break
            span = found
        return span

    def members(self, offset: int) -> Iterator[Span]:
        """The members of the object or array that opens at this offset."""
        opener = self.text[offset]
        if opener not in "{[":
            return
        index, start = 0, self._skip(offset + 1)
        while self.text[start] not in "}]":
            key, value = index, start
            if opener == "{":
                key, after = _scan(self.text, start)
                value = self._skip(after)
            end = _scan(self.text, value)[1]
            yield Span(key, start, value, end)
            index, start = index + 1, self._skip(end)

    @cached_property
    def operations(self) -> list[Span]:
        return list(self.members(self.span(["operations"]).value))

    def operation_line(self, position: int) -> int:
        return self._operation_lines[position]

    @cached_property
    def _operation_lines(self) -> list[int]:
        lines, line, offset = [], 1, 0
        for span in self.operations:
            line += self.text.count("\n", offset, span.start)
            offset = span.start
            lines.append(line)
        return lines

    def _skip(self, offset: int) -> int:
        match = _SKIP.match(self.text, offset)
        assert match is not None
        return match.end()

    def _parse(self) -> Any:
        try:
            # A space keeps every offset the same as in the text with its BOM.
            return jsontext.loads(" " + self.text[1:] if self.text.startswith("\ufeff") else self.text)
        except json.JSONDecodeError as error:
            self._fail_at(*self._explain(error))
        except (ValueError, RecursionError) as error:
            self._fail_at(*next(self._faults(), (0, f"{error}.")))

    def _explain(self, error: json.JSONDecodeError) -> tuple[int, str]:
        before, after = self.text[: error.pos].rstrip(), self.text[error.pos :].rstrip()
        if not self.text.strip("\ufeff \t\r\n"):
            return 0, "the file is empty."
        unfinished = before.lstrip("\ufeff") and _CUT_OFF.fullmatch(after) and error.msg != "Extra data"
        if unfinished or "Unterminated string" in error.msg:
            return len(self.text.rstrip()), "the file ends in the middle of a value. Was it cut off?"
        if after.startswith(("//", "/*", "#")):
            return error.pos, 'JSON has no comments. Use a "description" key.'
        if (before.endswith(",") and after[0] in "]}") or "trailing comma" in error.msg:
            return self.text.rindex(",", 0, error.pos + 1), "JSON allows no trailing comma."
        if after.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            return error.pos, "the file holds a merge conflict."
        return error.pos, f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}."

    def _faults(self) -> Iterator[tuple[int, str]]:
        """What the parser refuses without saying where."""
        keys: list[set[str]] = []
        for token in _TOKEN.finditer(self.text):
            word = token[0]
            if word in "{[":
                keys.append(set())
                if len(keys) > limits.NESTING:
                    yield token.start(), f"values are nested deeper than the limit of {limits.NESTING}."
            elif word in "}]":
                keys.pop()
            elif token[2]:
                key = json.loads(token[1])
                if key in keys[-1]:
                    yield token.start(), f"{jsontext.RepeatedKey(key)}."
                keys[-1].add(key)
            elif word.isdigit():
                yield token.start(), "a number has more than 4300 digits."
            elif not token[1]:
                yield token.start(), f"{jsontext.NotANumber(word)}."

    def _fail_at(self, offset: int, cause: str) -> NoReturn:
        line = self.text.count("\n", 0, offset) + 1
        raise SetupError(f"{self.name}:{line}: {cause}")
