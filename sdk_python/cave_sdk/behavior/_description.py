"""A Swagger 2.0 or OpenAPI 3 description. An operation is read only when it is asked for."""

import re
from dataclasses import dataclass

from ._documents import NotDataError, parse_document, to_value
from ._errors import DescriptionError
from ._operation import Operation, Request
from ._references import Place
from ._responses import Checked, Violation

__all__ = ["Checked", "Description", "Operation", "Request", "Route", "Violation"]

_METHODS = ("get", "head", "options", "post", "put", "patch", "delete", "trace")
_VERSION = re.compile(r"3\.[01]\.[0-9]+")


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    item: Place

    @property
    def label(self) -> str:
        """Names any operation, with an `operationId` or without."""
        return f"{self.method.upper()} {self.path}"


class Description:
    def __init__(self, spec: object) -> None:
        try:
            if isinstance(spec, str | bytes):
                document = parse_document(spec, "description", yaml=True)
            else:
                document = to_value(spec)
        except NotDataError as error:
            raise DescriptionError(f"The description {error}.") from None
        self.root = Place(document, "#", document)
        _check_version(self.root)
        self.routes: list[Route] = []
        self._operations: dict[str, Operation] = {}
        self._by_id: dict[str, list[Route]] = {}
        for path, declared in self.root.child("paths").entries():
            if not path.startswith("x-"):
                self._index(path, declared.followed())
        self._by_label = {route.label: route for route in self.routes}

    @property
    def base_path(self) -> str:
        """Swagger's `basePath`, if there is one."""
        path = self.root.child("basePath").value
        return path if self.root.version == "2.0" and isinstance(path, str) and path[:1] == "/" else ""

    def route(self, name: str) -> Route:
        """By `operationId`, or by method and path."""
        routes = self._by_id.get(name, [])
        if len(routes) == 1:
            return routes[0]
        if routes:
            raise DescriptionError(
                f'The description has more than one operation "{name}". Name one as in "{routes[0].label}".'
            )
        method, _, path = name.partition(" ")
        if (route := self._by_label.get(f"{method.upper()} {path}")) is None:
            raise DescriptionError(f'The description has no operation "{name}".')
        return route

    def name(self, route: Route) -> str:
        """Its `operationId`, if no other has that too."""
        id = route.item.child(route.method).mapping().get("operationId")
        return id if isinstance(id, str) and len(self._by_id[id]) == 1 else route.label

    def operation(self, name: str) -> Operation:
        if name not in self._operations:
            route = self.route(name)
            self._operations[name] = Operation(name, route.method, route.path, route.item)
        return self._operations[name]

    def _index(self, path: str, item: Place) -> None:
        for method in _METHODS:
            if method in item.mapping():
                self.routes.append(Route(method, path, item))
                if isinstance(id := item.child(method).mapping().get("operationId"), str):
                    self._by_id.setdefault(id, []).append(self.routes[-1])


def _check_version(root: Place) -> None:
    version, swagger = root.child("openapi"), root.child("swagger")
    if "swagger" in root.value and "openapi" not in root.value:
        # YAML reads an unquoted 2.0 as a number.
        if swagger.value not in ("2.0", 2):
            raise swagger.refusal('must be "2.0"')
    elif not isinstance(version.value, str) or not _VERSION.fullmatch(version.value):
        raise version.refusal('must be a version from "3.0.0" to "3.1.x"')
