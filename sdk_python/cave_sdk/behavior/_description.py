"""An OpenAPI 3.0 or 3.1 description. An operation is read only when it is asked for."""

import re

from ._documents import NotDataError, parse_document, to_value
from ._errors import DescriptionError
from ._operation import Operation, Request
from ._references import Place
from ._responses import Checked, Violation

__all__ = ["Checked", "Description", "Operation", "Request", "Violation"]

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_VERSION = re.compile(r"3\.[01]\.[0-9]+")


class Description:
    def __init__(self, spec: object) -> None:
        try:
            if isinstance(spec, str | bytes):
                document = parse_document(spec, "description", yaml=True)
            else:
                document = to_value(spec)
        except NotDataError as error:
            raise DescriptionError(f"The description {error}.") from None
        root = Place(document, "#", document)
        version = root.child("openapi")
        if not isinstance(version.value, str) or not _VERSION.fullmatch(version.value):
            raise version.refusal('must be a version from "3.0.0" to "3.1.x"')
        self._operations: dict[str, Operation] = {}
        self._routes: dict[str, list[tuple[str, str, Place]]] = {}
        for path, declared in root.child("paths").entries():
            if not path.startswith("x-"):
                self._index(path, declared.followed())

    def operation(self, id: str) -> Operation:
        if id not in self._operations:
            routes = self._routes.get(id, [])
            if len(routes) != 1:
                count = "more than one" if routes else "no"
                raise DescriptionError(f'The description has {count} operation "{id}".')
            self._operations[id] = Operation(id, *routes[0])
        return self._operations[id]

    def _index(self, path: str, item: Place) -> None:
        for method in _METHODS:
            id = item.child(method).mapping().get("operationId")
            if isinstance(id, str):
                self._routes.setdefault(id, []).append((method, path, item))
