"""Rewrites operations in the files that hold them, through any `$include`."""

from collections.abc import Mapping
from typing import Any

from ..model.case import Case
from ..model.values import marker
from .document import Document, Span
from .editor import Editor
from .fixtures import Contract


class Rewriter:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._documents = dict(contract.documents)
        self._editors: dict[str, Editor] = {}

    def change(self, case: Case, new: dict[str, Any]) -> None:
        document = self._documents[case.scope.file]
        if isinstance(document.value.get("operations"), list):
            span, value = document.operations[case.position], document.value["operations"][case.position]
        else:
            document, span, value = self._through_includes(document, document.span([]), document.value)
            for key in ("operations", case.position):
                span = next(member for member in document.members(span.value) if member.key == key)
                document, span, value = self._through_includes(document, span, value[key])
        document, span, _ = self._through_includes(document, span, value)
        self._editor(document).change(span, self._contract.operation(case), new)

    def ignore_headers(self, headers: Mapping[str, set[str]]) -> dict[str, list[str]]:
        """Adds names to the list that each file has or inherits. Gives those that are new, by its file."""
        values = dict(zip(self._contract.documents, self._contract.data, strict=True))
        added: dict[str, set[str]] = {}
        for file, names in headers.items():
            owner = file if "ignore_headers" in values[file] else next(iter(values))
            added.setdefault(owner, set()).update(names - set(values[owner].get("ignore_headers", ())))
        for file, names in added.items():
            document, old = self._documents[file], values[file]
            new = old | {"ignore_headers": [*old.get("ignore_headers", ()), *sorted(names)]}
            self._editor(document).change(
                document.span([])._replace(end=len(document.text.rstrip())), old, new
            )
        return {file: sorted(names) for file, names in added.items() if names}

    def _editor(self, document: Document) -> Editor:
        if document.name not in self._editors:
            self._editors[document.name] = Editor(document)
        return self._editors[document.name]

    def _through_includes(self, document: Document, span: Span, value: Any) -> tuple[Document, Span, Any]:
        while isinstance(value, dict) and marker(value) == "$include":
            included = Document(document.path.parent / value["$include"])
            document = self._documents.setdefault(included.name, included)
            value = document.value
            span = document.span([])._replace(end=len(document.text.rstrip()))
        return document, span, value

    def save(self) -> None:
        for editor in self._editors.values():
            editor.save()
