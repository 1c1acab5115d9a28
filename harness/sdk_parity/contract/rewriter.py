"""Rewrites operations in the files that hold them, through any `$include`."""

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
        if document.name not in self._editors:
            self._editors[document.name] = Editor(document)
        self._editors[document.name].change(span, self._contract.operation(case), new)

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
