"""Request bodies: JSON and forms, and their spelling on the wire."""

from dataclasses import dataclass, field
from typing import Any

from .. import _json
from ._errors import ModelError
from ._media_types import FORM, MULTIPART, as_sent, is_json, media_type, variant
from ._parameters import Parameter
from ._references import Place
from ._schemas import Schema, Schemas, conjuncts
from ._swagger import body_types, form_types, parameter_schema, parameter_style
from ._values import MISSING


@dataclass(frozen=True)
class Offer:
    """A type in which a body can be sent."""

    content_type: str
    schema: Schema
    place: Place
    """The schema as it was written."""
    styles: dict[str, Parameter] = field(default_factory=dict)
    """The fields of a form that have a style of their own."""
    files: tuple[str, ...] = ()


class Body:
    """`parameters` are those of Swagger's that are `in` the body or a form."""

    def __init__(self, operation: Place, parameters: list[Place], schemas: Schemas) -> None:
        self._schemas = schemas
        whole = [place for place in parameters if place.value["in"] == "body"]
        self._fields = [] if whole else parameters
        self.place = (whole or parameters or [operation.child("requestBody").followed()])[-1]
        self.required = any(place.mapping().get("required") is True for place in [self.place, *self._fields])
        if parameters:
            names = body_types(operation) if whole else form_types(operation, parameters)
            self._content = _sendable([(name, self.place) for name in names])
        else:
            self._content = _sendable(self.place.child("content").entries())
        self._offers: dict[str, Offer] = {}

    def offer(self, content_type: str | None = None) -> Offer | None:
        """The one that a step's `Content-Type` names, else the first. Only that one is read."""
        named = [each for each in self._content if media_type(each[0]) == media_type(content_type or "")]
        exact = [each for each in named if variant(each[0]) == variant(content_type or "")]
        for name, media in (exact or named or self._content)[:1]:
            if name not in self._offers:
                self._offers[name] = (
                    self._form(name, self._fields) if self._fields else self._offer(name, media)
                )
            return self._offers[name]
        return None

    def _offer(self, name: str, media: Place) -> Offer:
        place = media.child("schema")
        schema = {"at": place.at} if place.value is MISSING else self._schemas.read(place)
        if not _is_form(name):
            return Offer(as_sent(name), schema, place)
        styles = {
            key: _style(key, encoding)
            for key, encoding in media.child("encoding").entries()
            if encoding.mapping().keys() & {"style", "explode", "allowReserved"}
        }
        members = [each for part in conjuncts(place) for each in part.child("properties").entries()]
        return Offer(as_sent(name), schema, place, styles, tuple(key for key, at in members if _is_file(at)))

    def _form(self, name: str, parameters: list[Place]) -> Offer:
        fields = {str(place.value.get("name")): place for place in parameters}
        written = {key: parameter_schema(fields[key]) for key in sorted(fields)}
        required = [key for key in written if fields[key].value.get("required") is True]
        at = self.place.at.rpartition("/")[0]
        properties = {key: self._schemas.read(place) for key, place in written.items()}
        schema = {"at": at, "type": ["object"], "properties": properties, "required": required}
        value = {"properties": {key: place.value for key, place in written.items()}, "required": required}
        styles = {
            key: Parameter(key, "query", False, *parameter_style(place, "form"), {}, place)
            for key, place in fields.items()
        }
        files = tuple(key for key, place in fields.items() if _is_file(place))
        return Offer(as_sent(name), schema, Place(self.place.document, at, value), styles, files)


def encode_body(offer: Offer, content_type: str, value: Any, label: str) -> tuple[str, bytes]:
    """The `Content-Type` to send, and the bytes."""
    if not _is_form(content_type):
        return content_type, _json.canonical(value).encode()
    if not isinstance(value, dict):
        raise ModelError(f"{label} is sent as a form, so it must be an object.")
    if media_type(content_type) == MULTIPART:
        return _multipart(offer, value)
    pairs = [
        pair for name in sorted(value) for pair in _field(offer, name, value[name]).pairs(value[name], label)
    ]
    return content_type, "&".join(map("=".join, pairs)).encode()


def _sendable(content: list[tuple[str, Place]]) -> list[tuple[str, Place]]:
    """`application/json` as it is named, then as a wildcard allows it, then other JSON, then forms."""
    named = [("application/json" if _is_wild(name) else name, media) for name, media in content]
    plain = [each for each in named if media_type(each[0]) == "application/json"][::-1]
    others = [each for each in named if media_type(each[0]) != "application/json"]
    return (
        plain + [each for each in others if is_json(each[0])] + [each for each in others if _is_form(each[0])]
    )


def _field(offer: Offer, name: str, value: Any) -> Parameter:
    """With no style, a list repeats its name, and an object is JSON."""
    plain = Parameter(name, "query", False, "form", True, {}, offer.place, as_json=isinstance(value, dict))
    return offer.styles.get(name, plain)


def _multipart(offer: Offer, value: dict[str, Any]) -> tuple[str, bytes]:
    parts = [
        _part(name, item, name in offer.files)
        for name in sorted(value)
        for item in (value[name] if isinstance(value[name], list) else [value[name]])
    ]
    # No text can hold its own hash.
    boundary = _json.sha256("".join(parts))[:32]
    text = "".join(f"--{boundary}\r\n{part}\r\n" for part in parts) + f"--{boundary}--\r\n"
    return f"{MULTIPART}; boundary={boundary}", text.encode()


def _part(name: str, item: Any, is_file: bool) -> str:
    quoted = name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")
    head = f'Content-Disposition: form-data; name="{quoted}"'
    if is_file:
        head += f'; filename="{quoted}"\r\nContent-Type: application/octet-stream'
    elif isinstance(item, dict | list):
        head += "\r\nContent-Type: application/json"
    return f"{head}\r\n\r\n{item if isinstance(item, str) else _json.canonical(item)}"


def _style(name: str, encoding: Place) -> Parameter:
    fields = encoding.mapping()
    style = str(fields.get("style", "form"))
    explode = fields.get("explode", style == "form") is True
    reserved = fields.get("allowReserved") is True
    return Parameter(name, "query", False, style, explode, {}, encoding, allows_reserved=reserved)


def _is_file(member: Place) -> bool:
    parts = [part.value for each in conjuncts(member) for part in (each, *conjuncts(each.child("items")))]
    return any(
        part.get("type") == "file" or part.get("format") == "binary" or "contentMediaType" in part
        for part in parts
    )


def _is_wild(name: str) -> bool:
    return media_type(name) in ("*/*", "application/*") or ("*" in name and is_json(name))


def _is_form(name: str) -> bool:
    return media_type(name) in (FORM, MULTIPART)
