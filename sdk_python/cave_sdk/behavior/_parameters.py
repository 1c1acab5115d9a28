"""Path, query and header parameters, and their spelling on the wire."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from .. import _json
from ._errors import ModelError
from ._media_types import is_json
from ._references import Place
from ._schemas import Schema, Schemas
from ._swagger import parameter_schema, parameter_style
from ._values import MISSING

_STYLES = {
    "path": ("simple",),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "header": ("simple",),
    "cookie": (),
}
_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}
# `allowReserved` leaves out `#`, `&`, `+` and the brackets, which a query cannot hold or gives a meaning.
_RESERVED = ":/?@!$'()*,;="
_TRIPLE = re.compile("%25([0-9A-Fa-f]{2})")
# OpenAPI says that parameters with these names are ignored.
IGNORED_HEADERS = ("accept", "authorization", "content-type")
_TRANSPORT_HEADER = re.compile(
    "accept-encoding|connection|content-length|expect|host|keep-alive|te|trailer|transfer-encoding|upgrade"
)
_HEADER_NAME = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"([!-~]([ -~]*[!-~])?)?")


@dataclass(frozen=True)
class Parameter:
    name: str
    where: str
    required: bool
    style: str
    explode: bool
    schema: Schema
    place: Place
    as_json: bool = False
    allows_reserved: bool = False
    unsupported: str | None = None

    def pairs(self, value: Any, label: str) -> list[tuple[str, str]]:
        """Encoded names and values. Only a query parameter can have more or fewer than one."""
        escape = str if self.where == "header" else _escape_reserved if self.allows_reserved else _escape

        def text(item: Any) -> str:
            if item is None or isinstance(item, list | dict):
                raise ModelError(f"{label} holds a null or a nested value, which its style cannot spell.")
            return escape(item if isinstance(item, str) else _json.canonical(item))

        name = self.name.lower() if self.where == "header" else _escape(self.name)
        spread = self.where == "query" and self.explode
        value = _json.canonical(value) if self.as_json else value
        if isinstance(value, dict):
            members = [
                (key if self.where == "header" else _escape(key), text(value[key])) for key in sorted(value)
            ]
            if self.style == "deepObject":
                return [(f"{name}%5B{key}%5D", item) for key, item in members]
            if spread:
                return members
            texts = [t for pair in members for t in (("=".join(pair),) if self.explode else pair)]
        else:
            texts = [text(item) for item in (value if isinstance(value, list) else [value])]
            if spread:
                return [(name, item) for item in texts]
        separator = _SEPARATORS.get(self.style, ",")
        joined = (unquote(separator) if self.where == "header" else separator).join(texts)
        if self.where == "header":
            check_header_value(joined, label)
        if self.where == "path" and joined in ("", ".", ".."):
            raise ModelError(f"{label} is empty or a dot segment, which would name another path.")
        return [(name, joined)]


def is_settable_header(name: str) -> bool:
    is_name = name.isascii() and _HEADER_NAME.fullmatch(name.lower()) is not None
    return is_name and not _TRANSPORT_HEADER.fullmatch(name.lower())


def check_header_value(value: str, label: str) -> None:
    if not _HEADER_VALUE.fullmatch(value):
        raise ModelError(f"{label} must be printable ASCII with no space at either end.")


def undeclared_query(name: str, operation: Place) -> Parameter:
    return Parameter(name, "query", False, "form", True, {"at": "#"}, operation)


def read_parameters(places: list[Place], schemas: Schemas) -> list[Parameter]:
    """In the order of their names. A later one replaces its namesake."""
    found = {}
    for place in places:
        parameter = _read(place, schemas)
        name = parameter.name.lower() if parameter.where == "header" else parameter.name
        if not (parameter.where == "header" and name in IGNORED_HEADERS):
            found[f"{name} {parameter.where}"] = parameter
    return [found[key] for key in sorted(found)]


def _read(place: Place, schemas: Schemas) -> Parameter:
    fields = place.mapping()
    name, where = fields.get("name"), fields.get("in")
    if not isinstance(name, str) or not isinstance(where, str) or where not in _STYLES:
        raise place.refusal('must have a "name", and an "in" of path, query, header or cookie')
    default = "form" if where == "query" else "simple"
    content = place.child("content").entries()
    if place.version == "2.0":
        style, explode = parameter_style(place, default)
        schema = parameter_schema(place)
    else:
        style = fields.get("style", default)
        explode = fields.get("explode", style == "form") is True
        schema = (content[0][1] if content else place).child("schema")
    unsupported = None
    if where == "cookie":
        unsupported = "a cookie parameter"
    elif place.version != "2.0" and style not in _STYLES[where]:
        unsupported = f"a {where} parameter with the style {_json.canonical(style)}"
    elif content and not is_json(content[0][0]):
        unsupported = "a parameter whose content is not JSON"
    elif where == "header" and not is_settable_header(name):
        unsupported = "a header that a model cannot set"
    return Parameter(
        name=name,
        where=where,
        required=where == "path" or fields.get("required") is True,
        style=style,
        explode=explode,
        schema={"at": schema.at} if schema.value is MISSING else schemas.read(schema),
        place=place,
        as_json=bool(content),
        allows_reserved=where == "query" and fields.get("allowReserved") is True,
        unsupported=unsupported,
    )


def _escape(text: str) -> str:
    return quote(text, safe="")


def _escape_reserved(text: str) -> str:
    return _TRIPLE.sub(r"%\1", quote(text, safe=_RESERVED))
