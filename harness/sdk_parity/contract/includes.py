"""Puts each included file in the place of its `$include`."""

import os
from pathlib import Path
from typing import Any

from ..model import limits
from ..model.values import marker
from .document import Document, Place
from .files import shown


class Includes:
    def __init__(self) -> None:
        self._files: dict[Path, tuple[Any, int]] = {}
        self._open: list[Path] = []
        self._size = 0

    def expand(self, document: Document) -> Any:
        if '"$include"' not in document.text:
            return document.value
        self._open.append(Path(os.path.realpath(document.path)))
        try:
            return self._walk(document, document.value, ())
        finally:
            self._open.pop()

    def _walk(self, document: Document, value: Any, place: Place) -> Any:
        if len(place) > limits.NESTING:
            document.fail(place, f"values are nested deeper than the limit of {limits.NESTING}.")
        if isinstance(value, list):
            return [self._walk(document, item, (*place, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict) or marker(value) == "$literal":
            return value
        if marker(value) == "$include":
            return self._include(document, value["$include"], place)
        return {key: self._walk(document, item, (*place, key)) for key, item in value.items()}

    def _include(self, document: Document, name: Any, place: Place) -> Any:
        if not isinstance(name, str) or "\0" in name:
            document.fail(place, '"$include" takes a file name.')
        path = Path(os.path.realpath(document.path.parent / name))
        if path in self._open:
            chain = " -> ".join(shown(file) for file in (*self._open[self._open.index(path) :], path))
            document.fail(place, f'"$include" goes round in a loop: {chain}.')
        if len(self._open) > 16:
            document.fail(place, '"$include" goes more than 16 files deep.')
        if not path.is_file():
            document.fail(place, f"the included file {shown(path)} does not exist.")
        before = self._size
        if path not in self._files:
            included = Document(path)
            self._files[path] = self.expand(included), self._size - before + len(included.text)
        value, size = self._files[path]
        self._size = before + size
        if self._size > limits.CONTRACT_BYTES:
            limit = limits.CONTRACT_BYTES // limits.MIB
            document.fail(place, f"with its includes the contract is larger than the limit of {limit} MiB.")
        return value
